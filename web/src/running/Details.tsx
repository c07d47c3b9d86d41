// The state of the selected member, or of the whole application, and what can be done to it.
import { enter } from "../canvas/Canvas";
import { Section } from "../forms/inputs";
import { classOf, type Scope } from "../manifest/scope";
import { inPageWords, Pill, plural } from "../shared";
import { useStore } from "../store";
import type { Instance } from "../types";
import { Endpoints } from "./Endpoints";
import { toneOf, type Focus } from "./instances";
import { Operations } from "./operations";
import { Approval, Power } from "./Power";

const MOST_LISTED = 100;

interface Props {
  focus: Focus;
  scopes: Scope[];
  member?: string;
  isStale: boolean;
  groupError?: string;
}

export function Details({ focus, scopes, member, isStale, groupError }: Props) {
  const { deployed, status, path, instances, picked, chosen, instance, group } = focus;
  const isAssembly = scopes.length && member && classOf(scopes.at(-1)!, member)?.interior;
  return (
    <aside className="inspector" aria-label="State">
      <div className="inspector-head">
        <h2>{deployed.name}</h2>
        {isStale ? (
          <Pill tone="off">Last seen {status.phase}</Pill>
        ) : (
          <Pill tone={status.tone}>{status.phase}</Pill>
        )}
      </div>
      <p className="about" role="status">
        {inPageWords(status.message)}
      </p>
      {status.mayApprove && <Approval deployed={deployed} />}
      <Endpoints deployed={deployed} />
      <Section title={path ? `Member ${path}` : "Instances"}>
        {Boolean(isAssembly) && <button onClick={() => enter(scopes, member!)}>Go inside</button>}
        <Power focus={focus} />
        {picked && !chosen.length && <p className="help">{picked} is no longer among them.</p>}
        <div role="radiogroup" aria-label="Instance">
          {(instances.length > 1 || picked) && (
            <label className="instance">
              <Pick name="" isPicked={!picked} />
              <strong>All {plural(instances.length, "instance")}</strong>
            </label>
          )}
          {instances.slice(0, MOST_LISTED).map((each) => (
            <InstanceRow key={each.name} instance={each} isPicked={each === instance} />
          ))}
        </div>
        {instances.length > MOST_LISTED && (
          <p className="help">And {instances.length - MOST_LISTED} more. Select a box to see its own.</p>
        )}
      </Section>
      {instance && groupError && <p className="help">Operations and SLA marks are not known: {groupError}</p>}
      {instance && group && <Operations {...{ deployed, instance, group }} />}
      <Facts
        title="Volumes that need attention"
        facts={status.volumes.map(({ name, state, claim }) => [name, `${state}: ${claim}`])}
      />
      <Facts title="Notes" facts={status.notes.map((note) => ["", inPageWords(note)])} />
    </aside>
  );
}

function Pick({ name, isPicked }: { name: string; isPicked: boolean }) {
  return (
    <input
      type="radio"
      name="instance"
      checked={isPicked}
      onChange={() => useStore.setState({ instance: name })}
    />
  );
}

function InstanceRow({ instance, isPicked }: { instance: Instance; isPicked: boolean }) {
  const { name, state, roles, message, pending, node, migration } = instance;
  return (
    <label className="instance">
      <Pick name={name} isPicked={isPicked} />
      <strong>{name}</strong>
      <Pill tone={toneOf(state)}>{state}</Pill>
      {Object.keys(roles).length > 0 && (
        <small>
          {Object.entries(roles)
            .map((role) => role.join(" "))
            .join(" · ")}
        </small>
      )}
      {node && <small>{migration ? `Migrating from ${node}: ${migration}` : `On ${node}`}</small>}
      {message && <small className={state === "Failed" ? "error" : ""}>{inPageWords(message)}</small>}
      {pending && <small>Pending {inPageWords(pending)}</small>}
    </label>
  );
}

function Facts({ title, facts }: { title: string; facts: string[][] }) {
  if (!facts.length) return null;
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
