// The state of the selected member, or of the whole application, and what can be done to it.
import { useState } from "react";
import { call, messageOf } from "../api";
import { enter } from "../canvas/Canvas";
import { Section } from "../forms/inputs";
import { classOf, type Scope } from "../manifest/scope";
import { Pill, plural } from "../shared";
import { attempt, notify } from "../store";
import type { Deployed, Group, Instance, Status } from "../types";
import { isOn, toneOf } from "./instances";

const VERBS = { start: "Start", stop: "Stop", restart: "Restart" };
const MOST_LISTED = 100;

interface Props {
  deployed: Deployed;
  status: Status;
  scopes?: Scope[];
  member?: string;
  /** The member path, or "" for the application. */
  path: string;
  instances: Instance[];
  instance?: Instance;
  group?: Group;
  groupError?: string;
  onPick: (instance: string) => void;
  onRequested: () => void;
}

export function Details(props: Props) {
  const { deployed, status, scopes, member, path, instances, instance, group, onPick, onRequested } = props;
  const request = (name: "power" | "approve", args: object) =>
    attempt(async () => {
      const notes = await call(name, { ...deployed, ...args });
      if (notes.length) notify(notes.join("\n"));
      onRequested();
    });
  const power = (target: string, affected: Instance[]) => (
    <div className="controls power" role="group" aria-label={`Power of ${target || deployed.name}`}>
      {Object.entries(VERBS).map(([verb, title]) => (
        <button
          key={verb}
          onClick={() => {
            const question = `${title} ${target || deployed.name} (${plural(affected.filter(isOn).length, "running instance")}) in ${deployed.context}?`;
            if (verb === "start" || confirm(question)) void request("power", { verb, target });
          }}
        >
          {title}
        </button>
      ))}
    </div>
  );
  const isAssembly = scopes && member && classOf(scopes.at(-1)!, member)?.interior;
  return (
    <aside className="inspector" aria-label="State">
      <div className="inspector-head">
        <h2>{deployed.name}</h2>
        <Pill tone={status.tone}>{status.phase}</Pill>
      </div>
      <p className="about" role="status">
        {status.message}
      </p>
      {power("", status.instances ?? [])}
      {(status.awaitsApproval || status.phase === "ChangesPending") && (
        <button className="primary" onClick={() => request("approve", { revision: status.revision })}>
          Approve the changes
        </button>
      )}
      <Section title={path ? `Member ${path}` : "Instances"}>
        {isAssembly && <button onClick={() => enter(scopes, member)}>Go inside</button>}
        {path && instances.length > 1 && power(path, instances)}
        <div role="radiogroup" aria-label="Instance">
          {instances.slice(0, MOST_LISTED).map((each) => (
            <InstanceRow key={each.name} instance={each} isPicked={each === instance} onPick={onPick} />
          ))}
        </div>
        {instances.length > MOST_LISTED && <p className="help">And {instances.length - MOST_LISTED} more.</p>}
      </Section>
      {instance && (
        <Section title={`Instance ${instance.name}`}>
          {power(instance.name, [instance])}
          {props.groupError && (
            <p className="help">Operations and SLA marks are not known: {props.groupError}</p>
          )}
          {Object.entries(group?.operations ?? {}).map(([name, description]) => (
            <Operation
              key={`${instance.name} ${name}`}
              {...{ deployed, name, description }}
              instance={instance.name}
            />
          ))}
        </Section>
      )}
      <Facts title="Services" facts={status.endpoints?.map(({ name, address }) => [name, address])} />
      <Facts
        title="Volumes that need attention"
        facts={status.volumes?.map(({ name, state, claim }) => [name, `${state}: ${claim}`])}
      />
      <Facts title="Notes" facts={status.notes?.map((note) => ["", note])} />
    </aside>
  );
}

function InstanceRow(props: { instance: Instance; isPicked: boolean; onPick: (name: string) => void }) {
  const { name, state, roles = {}, message, pending } = props.instance;
  return (
    <label className="instance">
      <input type="radio" name="instance" checked={props.isPicked} onChange={() => props.onPick(name)} />
      <strong>{name}</strong>
      <Pill tone={toneOf(state)}>{state}</Pill>
      {Object.keys(roles).length > 0 && (
        <small>
          {Object.entries(roles)
            .map((role) => role.join(" "))
            .join(" · ")}
        </small>
      )}
      {message && <small className={state === "Failed" ? "error" : ""}>{message}</small>}
      {pending && <small>Pending {pending}</small>}
    </label>
  );
}

function Operation(props: { deployed: Deployed; instance: string; name: string; description: string }) {
  const { deployed, instance, name, description } = props;
  const [result, setResult] = useState<{ verdict: string; output?: string; isRunning?: boolean }>();
  const run = async () => {
    if (!confirm(`Run ${name} on ${instance}?\n\n${description}`)) return;
    setResult({ verdict: "Running…", isRunning: true });
    try {
      const args = { ...deployed, instance, operation: name };
      const { exit_code, timed_out, output } = await call("operation", args);
      setResult({
        verdict: timed_out ? "Timed out." : exit_code ? `Failed with exit status ${exit_code}.` : "Done.",
        output,
      });
    } catch (error) {
      setResult({ verdict: messageOf(error) });
    }
  };
  return (
    <div className="operation">
      <button onClick={run} disabled={result?.isRunning}>
        Run {name}
      </button>
      <p className="help">{description}</p>
      <p role="status">{result?.verdict}</p>
      {result?.output && <pre tabIndex={0}>{result.output}</pre>}
    </div>
  );
}

function Facts({ title, facts }: { title: string; facts?: string[][] }) {
  if (!facts?.length) return null;
  return (
    <Section title={title}>
      {facts.map(([name, text], index) => (
        <p key={index} className="fact-line">
          <strong>{name}</strong> {text}
        </p>
      ))}
    </Section>
  );
}
