// Nothing is written to a cluster except from here, after its plan has been shown.
import { useEffect, useRef, useState } from "react";
import { call, messageOf, useCall } from "../api";
import { Pill, plural } from "../shared";
import { adopt, deployedOf, download, fileName, markDeployed, useStore } from "../store";
import type { Plan, Tone } from "../types";
import { TargetPicker } from "./TargetPicker";

const TONES: Record<string, Tone> = {
  create: "good",
  start: "good",
  restart: "busy",
  stop: "busy",
  outdated: "busy",
  delete: "bad",
  missing: "bad",
};
const PEOPLE_CARE_ABOUT = ["Instance", "Volume", "PersistentVolumeClaim", "Service"];

export function DeployDialog({ onClose }: { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const state = useStore();
  const { text, target, seen, home } = state;
  const [failure, setFailure] = useState("");
  const [isBusy, setBusy] = useState(false);
  const [round, setRound] = useState(0);
  const question = target.context ? { text, ...target, seen: seen.get(target.context) ?? {} } : null;
  const { answer: plan, error } = useCall("plan", isBusy ? null : question, 0, round);
  useEffect(() => dialog.current!.showModal(), []);

  const act = (action: () => Promise<void>) => async () => {
    setBusy(true);
    try {
      await action();
      onClose();
    } catch (problem) {
      setFailure(messageOf(problem));
      setRound(round + 1);
      setBusy(false);
    }
  };
  const deploy = act(async () => {
    const versions = await call("deploy", {
      text,
      ...target,
      planned: plan!.versions,
    });
    markDeployed(target.context, text, versions);
  });
  const loadNewer = act(async () => adopt(target.context, await call("open_application", deployedOf(state))));
  const forgetBase = () => useStore.setState({ seen: new Map(seen).set(target.context, {}) });

  const isStale = Boolean(plan?.stale.length) && !plan?.managedBy;
  const isFaulty = plan?.applications.some((each) => each.faults.length);
  const mayDeploy = plan && !error && plan.writes.length > 0 && !isStale && !isFaulty;
  return (
    <dialog ref={dialog} className="deploy" aria-label="Plan" onClose={onClose}>
      <header>
        <h2>Plan</h2>
        <TargetPicker />
      </header>
      <div className="plan">
        {failure && (
          <p className="banner bad" role="alert">
            {failure}
          </p>
        )}
        {error && (
          <p className="banner bad" role="alert">
            {error}
          </p>
        )}
        {!target.context && <p className="banner">Choose a cluster.</p>}
        {target.context && !plan && !error && <p className="help">{isBusy ? "Deploying…" : "Planning…"}</p>}
        {plan?.managedBy && (
          <p className="banner busy">
            {plan.managedBy} manages this application and would undo a change made here. Download the YAML and
            commit it where the application comes from.
          </p>
        )}
        {isStale && (
          <p className="banner bad" role="alert">
            {plan!.stale.join(", ")} has changed in the cluster since you opened or deployed it. Deploying
            would undo that newer edit.
          </p>
        )}
        {plan && <PlanView plan={plan} />}
      </div>
      <footer>
        <button onClick={onClose}>Cancel</button>
        {isStale && fileName(home) && <button onClick={forgetBase}>Plan against the newer version</button>}
        {isStale && !fileName(home) && <button onClick={loadNewer}>Discard mine and load the newer</button>}
        {(plan?.managedBy || isStale) && (
          <button className="primary" onClick={act(download)}>
            Download YAML
          </button>
        )}
        {!plan?.managedBy && !isStale && (
          <button className="primary" disabled={!mayDeploy} onClick={deploy}>
            Deploy
          </button>
        )}
      </footer>
    </dialog>
  );
}

function PlanView({ plan }: { plan: Plan }) {
  const unseen = plan.writes.filter((write) => write.isUnseen).map((write) => write.title);
  const writes = plan.writes
    .map(({ title, isNew }) => `${isNew ? "creates" : "updates"} ${title}`)
    .join(", ");
  return (
    <>
      {unseen.length > 0 && !plan.managedBy && (
        <p className="banner busy">
          {unseen.join(", ")} already exists in this cluster, and this source would replace it.
        </p>
      )}
      <p>{writes ? `This ${writes}.` : "The cluster already has this source."}</p>
      {plan.applications.map(({ name, changes, notes, faults }, index) => {
        const main = changes.filter((change) => PEOPLE_CARE_ABOUT.includes(change.kind));
        const rest = changes.filter((change) => !main.includes(change));
        return (
          <section key={index}>
            {plan.applications.length > 1 && <h3>{name}</h3>}
            {faults.length > 0 && (
              <p className="banner bad" role="alert">
                {faults.join("\n")}
              </p>
            )}
            {!changes.length && !faults.length && (
              <p className="help">No instance, volume or wire changes.</p>
            )}
            <Changes changes={main} />
            {rest.length > 0 && (
              <details>
                <summary>{plural(rest.length, "other object")}</summary>
                <Changes changes={rest} />
              </details>
            )}
            {notes.map((note) => (
              <p key={note} className="help">
                {note}
              </p>
            ))}
          </section>
        );
      })}
      {plan.difference.length > 0 && (
        <pre className="difference" aria-label="Changes to the source" tabIndex={0}>
          {plan.difference.map((line, index) => (
            <div key={index} data-sign={line[0]}>
              {line.startsWith("@@") ? "⋯" : line}
            </div>
          ))}
        </pre>
      )}
    </>
  );
}

function Changes({ changes }: { changes: Plan["applications"][number]["changes"] }) {
  return (
    <table>
      <tbody>
        {changes.map(({ effect, kind, name, reason }, index) => (
          <tr key={index}>
            <td>
              <Pill tone={TONES[effect] ?? "off"}>{effect}</Pill>
            </td>
            <td className="muted">{kind}</td>
            <td>{name}</td>
            <td className="muted wide">{reason}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
