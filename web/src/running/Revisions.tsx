import { useState } from "react";
import { call, useCall } from "../api";
import { Confirm } from "../dialogs";
import { Choice, type Option } from "../forms/inputs";
import { Difference, isSound, PreviewView } from "../plans";
import { Freshness, Pill, plural } from "../shared";
import type { Deployed, Entry } from "../types";
import type { Focus } from "./instances";
import { Panel } from "./panels";

export function Revisions({ focus: { deployed, status } }: { focus: Focus }) {
  const asked = useCall("revisions", deployed, 10, `${status.activeRevision} ${status.phase}`);
  const [compared, setCompared] = useState<number>();
  const [target, setTarget] = useState<number>();
  const entries = asked.answer?.toReversed() ?? [];
  return (
    <Panel label="Revisions" asked={asked}>
      {asked.answer?.length === 0 && <p className="help">No spec has been accepted yet.</p>}
      <table>
        <tbody>
          {entries.flatMap(({ number, digest, created, is_active, instances, changes }) => [
            <tr key={number}>
              <th scope="row">Revision {number}</th>
              <td className="muted">{new Date(created).toLocaleString()}</td>
              <td className="wide">
                {is_active && <Pill tone="good">active</Pill>}{" "}
                {instances > 0 && <span className="count">{plural(instances, "instance")}</span>}{" "}
                {changes.join(", ")}
              </td>
              <td className="actions">
                {entries.length > 1 && (
                  <button
                    aria-expanded={compared === number}
                    onClick={() => setCompared(compared === number ? undefined : number)}
                  >
                    Compare
                  </button>
                )}
                {/* The active revision is worth going back to while the spec is one that was not accepted. */}
                {(!is_active || digest !== status.revision || status.phase === "Invalid") && (
                  <button onClick={() => setTarget(number)}>Roll back…</button>
                )}
              </td>
            </tr>,
            compared === number && (
              <tr key="compared">
                <td colSpan={4} className="wide">
                  <Comparison {...{ deployed, number, entries }} />
                </td>
              </tr>
            ),
          ])}
        </tbody>
      </table>
      {target && <Rollback deployed={deployed} number={target} onClose={() => setTarget(undefined)} />}
    </Panel>
  );
}

function Comparison({ deployed, number, entries }: { deployed: Deployed; number: number; entries: Entry[] }) {
  const others = entries.map((each) => each.number).filter((each) => each !== number);
  const [other, setOther] = useState(others.find((each) => each < number) ?? others.at(-1)!);
  const [older, newer] = [Math.min(number, other), Math.max(number, other)];
  const asked = useCall("compare", { ...deployed, older, newer });
  return (
    <div className="comparison">
      <div className="controls">
        <Choice
          label="Compare with"
          value={String(other)}
          options={others.map((each): Option => [String(each), `With revision ${each}`])}
          onChoose={(chosen) => setOther(Number(chosen))}
        />
        <span className="muted">
          From revision {older} to revision {newer}
        </span>
      </div>
      <Freshness of={asked} />
      {asked.answer?.length === 0 && (
        <p className="help">Their specs are the same. A Secret or a class's version may differ.</p>
      )}
      <Difference lines={asked.answer} />
    </div>
  );
}

function Rollback({
  deployed,
  number,
  onClose,
}: {
  deployed: Deployed;
  number: number;
  onClose: () => void;
}) {
  const asked = useCall("plan_rollback", { ...deployed, number });
  const work = async () => {
    await call("roll_back", { ...deployed, number, basis: asked.answer!.basis });
    return `The spec is that of revision ${number} again.`;
  };
  return (
    <Confirm
      title={`Roll ${deployed.name} back to revision ${number}`}
      verb="Roll back"
      isWide
      isPossible={isSound(asked.answer?.applications)}
      {...{ deployed, asked, work, onClose }}
    >
      <p className="help">The data on volumes does not go back.</p>
      <PreviewView {...asked.answer} />
    </Confirm>
  );
}
