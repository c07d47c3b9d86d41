// A source is written to a cluster only from here, after its plan has been shown.
import { useEffect, useState } from "react";
import { call, useCall } from "../api";
import { Dialog } from "../dialogs";
import { runJob } from "../jobs";
import { isSound, PreviewView } from "../plans";
import { download, markDeployed } from "../saving";
import { Freshness, Pill, Problem } from "../shared";
import { attempt, deployedOf, useStore } from "../store";
import type { Plan } from "../types";
import { Merge } from "./Merge";
import { TargetPicker } from "./TargetPicker";

export function DeployDialog({ onClose }: { onClose: () => void }) {
  const state = useStore();
  const { text, target, home } = state;
  // The plan is made against what had been seen before it, so that it can say what is new to this source.
  const [known, setKnown] = useState(state.seen);
  const [failure, setFailure] = useState("");
  const [isBusy, setBusy] = useState(false);
  const [round, setRound] = useState(0);
  const [shown] = useState({ isOpen: true });
  useEffect(() => () => void (shown.isOpen = false), []);
  const asked = useCall(
    "plan",
    target.context ? { text, ...target, seen: known[target.context] ?? {} } : null,
    0,
    round,
  );
  const [spent, setSpent] = useState<Plan>();
  const plan = asked.error || asked.answer === spent ? undefined : asked.answer;
  useEffect(() => {
    const { seen } = useStore.getState();
    if (plan)
      useStore.setState({
        seen: { ...seen, [target.context]: { ...plan.versions, ...seen[target.context] } },
      });
  }, [plan]);
  useEffect(() => setFailure(""), [text, target]);

  const deploy = async ({ versions, writes }: Plan) => {
    setBusy(true);
    setFailure("");
    const namespaces = writes.filter(({ kind }) => kind === "Namespace").map(({ name }) => name);
    const where = {
      ...target,
      namespace: [...new Set(writes.map((each) => each.namespace || each.name))].join(", "),
    };
    const job = await runJob("Deploy", where, async () => {
      const args = { text, ...target, planned: versions, new_namespaces: namespaces };
      markDeployed(home, target.context, text, await call("deploy", args));
      return `Wrote ${writes.map(({ kind, name }) => `${kind} ${name}`).join(", ")}.`;
    });
    if (!shown.isOpen) return;
    if (job.state === "good") {
      onClose();
      if (deployedOf(useStore.getState()))
        useStore.setState({ view: "running", selection: [], instance: "" });
    } else {
      setFailure(job.message);
      setSpent(plan);
      setKnown(useStore.getState().seen);
      setRound(round + 1);
      setBusy(false);
    }
  };

  const isStale = Boolean(plan?.stale.length) && !plan?.managedBy;
  const mayDeploy = plan && plan.writes.length > 0 && !plan.refusals.length && isSound(plan.applications);
  return (
    <Dialog label="Plan" isWide onClose={onClose}>
      <header>
        <h2>Plan</h2>
        <fieldset disabled={isBusy}>
          <TargetPicker />
        </fieldset>
      </header>
      <div className="plan">
        <Problem error={failure} />
        {isBusy && (
          <p className="banner busy" role="status">
            Deploying… This cannot be cancelled. If you close the plan, the result appears in the corner of
            the page.
          </p>
        )}
        {target.context ? (
          <Freshness of={{ ...asked, answer: plan }} />
        ) : (
          <p className="banner">Choose a cluster.</p>
        )}
        {plan?.managedBy && (
          <p className="banner busy">
            {plan.managedBy} manages this application and would undo a change made here. Download the YAML and
            commit it where the application comes from.
          </p>
        )}
        {isStale && (
          <Merge plan={plan!} onMerged={() => setKnown(useStore.getState().seen)} onDiscarded={onClose} />
        )}
        {plan && !isStale && <PlanView plan={plan} context={target.context} />}
      </div>
      <footer>
        <button onClick={onClose}>{isBusy ? "Close" : "Cancel"}</button>
        {(plan?.managedBy || isStale) && <button onClick={() => attempt(download)}>Download YAML</button>}
        {!plan?.managedBy && !isStale && (
          <button className="primary" disabled={!mayDeploy || isBusy} onClick={() => deploy(plan!)}>
            Deploy
          </button>
        )}
      </footer>
    </Dialog>
  );
}

function PlanView({ plan, context }: { plan: Plan; context: string }) {
  return (
    <>
      <Problem error={plan.refusals.join("\n")} />
      <p className="cluster">
        {plan.writes.length ? "In the cluster " : "This source is already in the cluster "}
        <strong>{context}</strong>
      </p>
      <table aria-label="Objects to write">
        <tbody>
          {plan.writes.map(({ kind, namespace, name, isNew, isUnseen }, index) => (
            <tr key={index}>
              <td>
                <Pill tone={isNew ? "good" : "busy"}>
                  {isNew ? "create" : isUnseen ? "replace" : "update"}
                </Pill>
              </td>
              <td className="muted">{kind}</td>
              <td>{name}</td>
              <td className="wide">
                {namespace ? `in the namespace ${namespace}` : "which does not exist yet"}
                {isUnseen && ", where one of that name already exists"}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {plan.passedOver.length > 0 && (
        <p className="help">Not written, as they are of other kinds: {plan.passedOver.join(", ")}.</p>
      )}
      <PreviewView applications={plan.applications} difference={plan.difference} />
    </>
  );
}
