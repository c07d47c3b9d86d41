import { useState } from "react";
import { call, useCall } from "../api";
import { Confirm } from "../dialogs";
import { isSound, PreviewView } from "../plans";
import { plural } from "../shared";
import type { Deployed } from "../types";
import type { Focus } from "./instances";

/** Each verb's title, and the states in which it has something to do. */
const VERBS = {
  start: ["Start", ["Stopped", "Standby", "Stopping"]],
  stop: ["Stop", ["Waiting", "Pending", "Starting", "Ready", "Failed"]],
  restart: ["Restart", ["Starting", "Ready", "Failed"]],
} satisfies Record<string, [string, string[]]>;
type Verb = keyof typeof VERBS;

interface Request {
  verb: Verb;
  subject: string;
  member: string;
  instance: string;
}

/** One row, for whatever is selected. */
export function Power({ focus: { deployed, status, path, picked, chosen } }: { focus: Focus }) {
  const [request, setRequest] = useState<Request>();
  const subject = picked || path || deployed.name;
  const applies = (verb: Verb) =>
    !(verb === "start" && status.isStoppedBySpec) &&
    chosen.some(({ state }) => VERBS[verb][1].includes(state) && (state !== "Standby" || picked || path));
  return (
    <>
      <div className="controls power" role="group" aria-label={`Power of ${subject}`}>
        {(Object.keys(VERBS) as Verb[]).map((verb) => (
          <button
            key={verb}
            disabled={!applies(verb)}
            onClick={() => setRequest({ verb, subject, member: path, instance: picked })}
          >
            {VERBS[verb][0]}
          </button>
        ))}
      </div>
      {status.isStoppedBySpec && (
        <p className="help">The spec has state: Stopped. Change that to start it.</p>
      )}
      {request && <PowerDialog {...{ deployed, request }} onClose={() => setRequest(undefined)} />}
    </>
  );
}

function PowerDialog(props: { deployed: Deployed; request: Request; onClose: () => void }) {
  const { deployed, request, onClose } = props;
  const { verb, subject, member, instance } = request;
  const asked = useCall("affected", { ...deployed, verb, member, instance });
  const instances = asked.answer ?? [];
  const work = async () => {
    const notes = await call("power", { ...deployed, verb, instances });
    return [`Asked ${plural(instances.length, "instance")} to ${verb}.`, ...notes].join("\n");
  };
  return (
    <Confirm
      title={`${VERBS[verb][0]} ${subject}`}
      verb={VERBS[verb][0]}
      isPossible={instances.length > 0}
      {...{ deployed, asked, work, onClose }}
    >
      <p>
        {instances.length
          ? `This ${verb}s ${plural(instances.length, "instance")}:`
          : `There is no instance to ${verb} now.`}
      </p>
      <Names names={instances} />
    </Confirm>
  );
}

export function Names({ names }: { names: string[] }) {
  return (
    <ul className="names" aria-label="Instances">
      {names.map((name) => (
        <li key={name}>{name}</li>
      ))}
    </ul>
  );
}

export function Approval({ deployed }: { deployed: Deployed }) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button className="primary" onClick={() => setAsking(true)}>
        Review and approve…
      </button>
      {isAsking && <ApprovalDialog deployed={deployed} onClose={() => setAsking(false)} />}
    </>
  );
}

function ApprovalDialog({ deployed, onClose }: { deployed: Deployed; onClose: () => void }) {
  const asked = useCall("plan_approval", deployed);
  const work = async () =>
    ["Approved.", ...(await call("approve", { ...deployed, basis: asked.answer!.basis }))].join("\n");
  return (
    <Confirm
      title={`Approve the changes to ${deployed.name}`}
      verb="Approve"
      isWide
      isPossible={isSound(asked.answer?.applications)}
      {...{ deployed, asked, work, onClose }}
    >
      <PreviewView {...asked.answer} />
    </Confirm>
  );
}
