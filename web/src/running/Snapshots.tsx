// The application's snapshots on a timeline, and what can be done with each.
import { useState, type ReactNode } from "react";
import { call, useCall } from "../api";
import { Confirm } from "../dialogs";
import { useJobs } from "../jobs";
import { open } from "../opening";
import { inPageWords, Pill } from "../shared";
import { attempt } from "../store";
import type { Deployed, Snapshot, Tone } from "../types";
import { Panel } from "./panels";
import { Names } from "./Power";

const TONES: Record<string, Tone> = { Ready: "good", Failed: "bad", Damaged: "bad" };
const CONSISTENCY: Record<string, string> = { FileSystem: "file system" };
const NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

interface Asking {
  deployed: Deployed;
  onClose: () => void;
}

const timeOf = ({ time }: Snapshot) => new Date(time).toLocaleString();

/** Without `instances`, the Application does not exist, and its snapshots can bring it back. */
export function Snapshots({ deployed, instances }: { deployed: Deployed; instances?: string[] }) {
  const asked = useCall(
    "snapshots",
    deployed,
    3,
    useJobs((state) => state.finished),
  );
  const [dialog, setDialog] = useState<ReactNode>();
  const asking = { deployed, onClose: () => setDialog(undefined) };
  const { snapshots = [], mayUndo = false } = asked.answer ?? {};
  return (
    <Panel label="Snapshots" asked={asked}>
      <ol className="timeline">
        {instances && (
          <li className="off">
            <strong>Now</strong>
            <span className="muted">{asked.answer && !snapshots.length && "There is no snapshot yet."}</span>
            {mayUndo && (
              <button onClick={() => setDialog(<Restore {...asking} snapshot="" />)}>
                Undo the last restore…
              </button>
            )}
            <button onClick={() => setDialog(<Take {...asking} instances={instances} />)}>
              Take a snapshot…
            </button>
          </li>
        )}
        {snapshots.toReversed().map((each) => {
          const { name, uid, phase, revision, consistency, message } = each;
          const facts = [
            timeOf(each),
            revision && `revision ${revision}`,
            consistency && `consistency: ${CONSISTENCY[consistency] ?? consistency.toLowerCase()}`,
          ];
          return (
            <li key={uid} className={TONES[phase] ?? "busy"} aria-label={name}>
              <strong>{name}</strong>
              <span>
                <Pill tone={TONES[phase] ?? "busy"}>{phase}</Pill> {facts.filter(Boolean).join(" · ")}
                <p className="help">{inPageWords(message)}</p>
              </span>
              {phase === "Ready" && (
                <>
                  <button onClick={() => setDialog(<Restore {...asking} snapshot={name} />)}>Restore…</button>
                  <button onClick={() => setDialog(<Clone {...asking} snapshot={each} />)}>Clone…</button>
                </>
              )}
              <button onClick={() => setDialog(<Delete {...asking} snapshot={each} />)}>Delete…</button>
            </li>
          );
        })}
      </ol>
      {dialog}
    </Panel>
  );
}

function NameInput({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (name: string) => void;
}) {
  return (
    <label className="controls">
      {label}
      <input value={value} spellCheck={false} onChange={({ target }) => onChange(target.value)} />
      {!NAME.test(value) && <small className="error">Use lower-case letters, digits and hyphens.</small>}
    </label>
  );
}

function Take({ deployed, instances, onClose }: Asking & { instances: string[] }) {
  const stamp = new Date().toISOString().slice(0, 16).replace("T", "-").replace(":", "");
  const [snapshot, setSnapshot] = useState(`${deployed.name.slice(0, 40)}-${stamp}`);
  const [isCopy, setCopy] = useState(false);
  const work = async () =>
    `${(await call("take_snapshot", { ...deployed, snapshot, is_copy: isCopy })).name} is ready.`;
  return (
    <Confirm
      title={`Take a snapshot of ${deployed.name}`}
      verb="Take"
      isPossible={NAME.test(snapshot)}
      {...{ deployed, work, onClose }}
    >
      <NameInput label="Name" value={snapshot} onChange={setSnapshot} />
      <label className="controls">
        <input type="checkbox" checked={isCopy} onChange={({ target }) => setCopy(target.checked)} />
        Copy the volumes, for storage that has no snapshots
      </label>
      <p>
        {isCopy
          ? "These instances are stopped while their volumes are copied, and then started again:"
          : "These instances run on. Those with kept volumes pause their writes for a moment:"}
      </p>
      <Names names={instances} />
    </Confirm>
  );
}

function Restore({ deployed, snapshot, onClose }: Asking & { snapshot: string }) {
  const asked = useCall("plan_restore", { ...deployed, snapshot });
  const plan = asked.answer;
  const work = async () => {
    await call("restore", { basis: plan!.basis });
    return `It goes back to ${plan!.title}.`;
  };
  const part = (text: string, names: string[]) =>
    names.length > 0 && (
      <p>
        {text} <strong>{names.join(", ")}</strong>.
      </p>
    );
  return (
    <Confirm title={`Restore ${deployed.name}`} verb="Restore" isWide {...{ deployed, asked, work, onClose }}>
      {plan && (
        <>
          <p>
            It goes back to {plan.title}. These instances {plan.isNew ? "start" : "restart"}:
          </p>
          <Names names={plan.instances} />
          {part("The manifest goes back in", plan.changes)}
          {part("The data goes back on", plan.volumes)}
          {part("These volumes had no content, and start anew:", plan.emptied)}
          {part("The present data is retained on the claims", plan.retained)}
          {plan.notes.map((note) => (
            <p key={note} className="banner busy">
              {inPageWords(note)}
            </p>
          ))}
        </>
      )}
    </Confirm>
  );
}

function Clone({ deployed, snapshot, onClose }: Asking & { snapshot: Snapshot }) {
  const [name, setName] = useState(`${deployed.name}-copy`);
  const work = async () =>
    [
      `The Application ${name} is made.`,
      ...(await call("clone", { ...deployed, snapshot: snapshot.name, new: name })),
    ].join("\n");
  const show = () => attempt(() => open({ deployed: { ...deployed, name } }, { view: "running" }));
  return (
    <Confirm
      title={`Clone ${deployed.name}`}
      verb="Clone"
      isPossible={NAME.test(name)}
      {...{ deployed, work, show, onClose }}
    >
      <NameInput label="New Application" value={name} onChange={setName} />
      <p>
        It starts beside {deployed.name} with the manifest and data of {snapshot.name}, from{" "}
        {timeOf(snapshot)}. It shares no disk, and does not reach the original's shared or outside services.
        The original's instances are not touched.
      </p>
    </Confirm>
  );
}

function Delete({ deployed, snapshot, onClose }: Asking & { snapshot: Snapshot }) {
  const { context, namespace } = deployed;
  const work = async () => {
    await call("delete_snapshot", { context, namespace, snapshot: snapshot.name, uid: snapshot.uid });
    return "Deleted.";
  };
  return (
    <Confirm title={`Delete the snapshot ${snapshot.name}`} verb="Delete" {...{ deployed, work, onClose }}>
      <p>The data of {timeOf(snapshot)} goes for good. No instance and no volume in use is touched.</p>
    </Confirm>
  );
}
