// Where the instances run, what a drain would do to them, and moving one.
import { useState } from "react";
import { call, useCall } from "../api";
import { Confirm, Dialog } from "../dialogs";
import { Field, TextInput } from "../forms/inputs";
import { Freshness, inPageWords, Pill } from "../shared";
import type { Deployed, Finding, Instance, Tone } from "../types";
import type { Focus } from "./instances";
import { Panel } from "./panels";

const ON_DRAIN: Record<string, [Tone, string]> = {
  Migrate: ["good", "moves while it runs"],
  Roll: ["good", "restarts while others serve"],
  Restart: ["busy", "is down while it restarts"],
  Block: ["bad", "holds it up"],
};
const RESULTS: Record<Finding["result"], Tone> = {
  ok: "good",
  warning: "busy",
  unknown: "off",
  failed: "bad",
};

export function Nodes({ focus: { deployed, status, chosen } }: { focus: Focus }) {
  const [drained, setDrained] = useState("");
  const [moved, setMoved] = useState<Instance>();
  const nodesOf = (instances: Instance[]) => [...new Set(instances.flatMap(({ node }) => node || []))].sort();
  const nodes = nodesOf(chosen);
  return (
    <Panel label="Nodes">
      {!nodes.length && <p className="help">No instance is on a node.</p>}
      <table>
        {nodes.map((node) => (
          <tbody key={node} aria-label={node}>
            <tr>
              <th scope="rowgroup" colSpan={2}>
                Node <strong>{node}</strong>
              </th>
              <td className="actions">
                <button onClick={() => setDrained(node)}>Preview a drain…</button>
              </td>
            </tr>
            {chosen
              .filter((each) => each.node === node)
              .map((each) => (
                <Row key={each.name} instance={each} onMigrate={() => setMoved(each)} />
              ))}
          </tbody>
        ))}
      </table>
      {drained && <Drain context={deployed.context} node={drained} onClose={() => setDrained("")} />}
      {moved && (
        <Migration
          deployed={deployed}
          instance={moved}
          nodes={nodesOf(status.instances)}
          onClose={() => setMoved(undefined)}
        />
      )}
    </Panel>
  );
}

function Row({ instance, onMigrate }: { instance: Instance; onMigrate: () => void }) {
  const { name, onDrain, migratable, notMigratable, migration } = instance;
  const [tone, outcome] = ON_DRAIN[onDrain] ?? [];
  return (
    <tr>
      <td>{name}</td>
      <td className="wide">
        {tone && <Pill tone={tone}>In a drain it {outcome}</Pill>}
        <p className="help">
          {migration ? `Migrating: ${migration}` : notMigratable && `It cannot migrate: ${notMigratable}`}
        </p>
      </td>
      <td className="actions">{migratable && !migration && <button onClick={onMigrate}>Migrate…</button>}</td>
    </tr>
  );
}

function Migration(props: { deployed: Deployed; instance: Instance; nodes: string[]; onClose: () => void }) {
  const { deployed, instance, nodes, onClose } = props;
  const [node, setNode] = useState("");
  const work = async () =>
    `It runs on ${await call("migrate", { ...deployed, instance: instance.name, node })}.`;
  return (
    <Confirm title={`Migrate ${instance.name}`} verb="Migrate" {...{ deployed, work, onClose }}>
      <p>
        This moves {instance.name} off {instance.node} while its guest runs on.
      </p>
      <Field label="To the node">
        <TextInput
          value={node}
          placeholder="The scheduler's choice"
          suggestions={nodes.filter((each) => each !== instance.node)}
          onCommit={(typed) => setNode(typed.trim())}
        />
      </Field>
    </Confirm>
  );
}

function Drain({ context, node, onClose }: { context: string; node: string; onClose: () => void }) {
  const asked = useCall("foresee_drain", { context, node });
  return (
    <Dialog label={`A drain of ${node}`} isWide onClose={onClose}>
      <header>
        <h2>A drain of {node}</h2>
      </header>
      <div className="plan">
        <p className="cluster">
          This is what it would do to every application in the cluster <strong>{context}</strong>. Nothing is
          drained.
        </p>
        <Freshness of={asked} />
        <table>
          <tbody>
            {asked.answer?.map(({ result, detail, fix }, index) => (
              <tr key={index}>
                <td>
                  <Pill tone={RESULTS[result]}>{result}</Pill>
                </td>
                <td className="wide">
                  {detail} <p className="help">{inPageWords(fix)}</p>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <footer>
        <button onClick={onClose}>Close</button>
      </footer>
    </Dialog>
  );
}
