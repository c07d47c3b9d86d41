// Runs an instance's operations, and keeps their output whichever view is on show.
import { useState } from "react";
import { create } from "zustand";
import { call } from "../api";
import { Confirm } from "../dialogs";
import { Choice, Section, type Option } from "../forms/inputs";
import { useIsRunning } from "../jobs";
import { isSame } from "../manifest/data";
import { open } from "../opening";
import { attempt, deployedOf, useStore } from "../store";
import type { Deployed, Group, Instance, Outcome } from "../types";
import { Panel } from "./panels";
import { Names } from "./Power";
import { Screen } from "./terminals";

const MOST_RESULTS = 20;
/** The kit sends a space for each control character, and so for the escape that begins a colour or clears a line. */
const BLANKED_CODE = / (\[(?:[\d;]*m|[012]?K))(?!\w*\])/g;

interface Result extends Outcome {
  deployed: Deployed;
  title: string;
}

/** The newest comes first. */
const useResults = create<{ results: Result[]; shown?: Result }>(() => ({ results: [] }));

const verdictOf = ({ exitCode, timedOut }: Outcome) =>
  timedOut ? "It timed out." : exitCode ? `It exited with status ${exitCode}.` : "Done.";

export function Operations({
  deployed,
  instance,
  group,
}: {
  deployed: Deployed;
  instance: Instance;
  group: Group;
}) {
  const operations = Object.entries(group.operations);
  if (!operations.length) return null;
  return (
    <Section title="Operations">
      {operations.map(([name, description]) => (
        <Operation key={`${instance.name} ${name}`} {...{ deployed, instance, name, description }} />
      ))}
    </Section>
  );
}

function Operation(props: { deployed: Deployed; instance: Instance; name: string; description: string }) {
  const { deployed, instance, name, description } = props;
  const [isAsking, setAsking] = useState(false);
  const title = `Run ${name} on ${instance.name}`;
  const isRunning = useIsRunning(title, deployed);
  let result: Result | undefined;
  const work = async () => {
    const outcome = await call("operation", { ...deployed, instance: instance.name, operation: name });
    result = {
      ...outcome,
      deployed,
      title: `${name} on ${instance.name} at ${new Date().toLocaleTimeString()}`,
    };
    useResults.setState(({ results }) => ({
      results: [result!, ...results].slice(0, MOST_RESULTS),
      shown: result,
    }));
    if (outcome.timedOut || outcome.exitCode) throw new Error(verdictOf(outcome));
    return verdictOf(outcome);
  };
  const show = () => {
    const place = { view: "running", panel: "output" } as const;
    useResults.setState({ shown: result });
    if (isSame(deployedOf(useStore.getState()), deployed)) useStore.setState(place);
    else void attempt(() => open({ deployed }, place));
  };
  return (
    <div className="operation">
      <button
        onClick={() => setAsking(true)}
        disabled={isRunning || !["Starting", "Ready", "Failed"].includes(instance.state)}
      >
        Run {name}
      </button>
      <p className="help">{description}</p>
      {isAsking && (
        <Confirm verb="Run" {...{ title, deployed, work, show }} onClose={() => setAsking(false)}>
          <p>{description}</p>
          <Names names={[instance.name]} />
        </Confirm>
      )}
    </div>
  );
}

export function Output({ deployed }: { deployed: Deployed }) {
  const { results: all, shown } = useResults();
  const results = all.filter((each) => isSame(each.deployed, deployed));
  const result = results.find((each) => each === shown) ?? results[0];
  if (!result) {
    return (
      <Panel label="Output">
        <p className="help">Pick an instance and run one of its operations to see the output here.</p>
      </Panel>
    );
  }
  return (
    <Panel label="Output">
      <div className="controls">
        <Choice
          label="Operation"
          value={String(results.indexOf(result))}
          options={results.map(({ title }, index): Option => [String(index), title])}
          onChoose={(index) => useResults.setState({ shown: results[Number(index)] })}
        />
        <span>
          {verdictOf(result)} {result.isCut && "The guest kept only the end of the output."}
        </span>
      </div>
      <Screen key={result.title} text={result.output.replace(BLANKED_CODE, "\x1b$1")} />
    </Panel>
  );
}
