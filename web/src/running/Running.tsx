// The application as the cluster has it, which may differ from the text in the editor.
import { useCallback, useEffect, useMemo, useState } from "react";
import { useCall } from "../api";
import { Canvas } from "../canvas/Canvas";
import { pathOf } from "../canvas/graph";
import { own } from "../manifest/data";
import { readManifest } from "../manifest/manifest";
import { scopesOf } from "../manifest/scope";
import { Problem, Tabs } from "../shared";
import { adopt, deployedOf, isDirty, useStore } from "../store";
import type { Analysis, Deployed, Instance, Status } from "../types";
import { Details } from "./Details";
import { byMember, groupOf, mostUrgent, toneOf } from "./instances";
import { Events, SerialLog, Usage } from "./panels";
import { Watches } from "./Watches";

const MOST_DOTS = 8;

export function Running() {
  const deployed = deployedOf(useStore());
  if (deployed) return <Application key={JSON.stringify(deployed)} deployed={deployed} />;
  return <main className="empty">Choose a cluster and an Application to see it run.</main>;
}

/** Reads the Application's source again whenever someone changes it. */
function useLiveScopes(deployed: Deployed, status?: Status | null) {
  const { context, namespace } = deployed;
  const trail = useStore((state) => state.trail);
  const cue = `${status?.version} ${status?.revision}`;
  const opened = useCall("open_application", status ? deployed : null, 0, cue).answer;
  const [drawn, setDrawn] = useState<{ text: string; analysis: Analysis }>();
  const text = opened?.text;
  const check = status?.phase === "Invalid";
  const analysis = useCall("analyse", text ? { text, context, namespace, check } : null).answer;
  useEffect(
    () => void (text && analysis && "classes" in analysis && setDrawn({ text, analysis })),
    [text, analysis],
  );
  useEffect(() => {
    const state = useStore.getState();
    const isSame =
      state.home.kind === "cluster" && JSON.stringify(state.home.deployed) === JSON.stringify(deployed);
    if (opened && isSame && !isDirty(state)) adopt(context, opened);
  }, [opened]);
  const manifest = useMemo(() => drawn && readManifest(drawn.text), [drawn]);
  return useMemo(() => drawn && scopesOf(manifest!, drawn.analysis, deployed, 0, trail), [drawn, trail]);
}

function Application({ deployed }: { deployed: Deployed }) {
  const [requests, setRequests] = useState(0);
  const { answer: status, error } = useCall("status", deployed, 1, requests);
  const scopes = useLiveScopes(deployed, status);
  // It takes a compilation, which should not hold up the drawing.
  const groups = useCall("groups", scopes ? deployed : null, 0, status?.revision);
  const selection = useStore((state) => state.selection);
  const [panel, setPanel] = useState<"events" | "watches" | "log" | "usage">("events");
  const [picked, setPicked] = useState("");

  const index = useMemo(() => byMember(status?.instances ?? []), [JSON.stringify(status?.instances)]);
  const trail = useMemo(() => scopes?.slice(1).map((scope) => scope.title) ?? [], [scopes]);
  const footer = useCallback(
    (member: string) => <Footer instances={index.get([...trail, member].join(".")) ?? []} />,
    [index, trail],
  );

  if (!status) {
    const absent = `${deployed.name} is not deployed in the namespace ${deployed.namespace} of ${deployed.context}.`;
    return (
      <main className="empty">
        {error ? <Problem error={error} /> : status === null ? absent : "Loading…"}
      </main>
    );
  }
  const [section, key] = pathOf(selection[0] ?? "");
  const member = section === "members" ? String(key) : undefined;
  const path = [...trail, ...(member ? [member] : [])].join(".");
  const instances = index.get(path) ?? [];
  const instance = instances.find(({ name }) => name === picked) ?? instances[0];
  const group = instance && own(groups.answer, groupOf(instance.name));
  return (
    <main className="running">
      <div className="stack">
        <Problem error={error} />
        {scopes ? <Canvas scopes={scopes} footer={footer} /> : <div className="empty" />}
        <section className="drawer">
          <header>
            <Tabs
              label="Records"
              tabs={[
                ["events", "Events"],
                ["watches", "Watches"],
                ["log", "Serial log"],
                ["usage", "Usage"],
              ]}
              current={panel}
              onChoose={setPanel}
            />
            {instance && panel === "watches" && <span className="muted">{groupOf(instance.name)}</span>}
            {instance && panel === "log" && <span className="muted">{instance.name}</span>}
          </header>
          {panel === "events" && <Events deployed={deployed} />}
          {panel === "watches" && instance && (
            <Watches deployed={deployed} member={groupOf(instance.name)} group={group} />
          )}
          {panel === "log" && instance && (
            <SerialLog key={instance.name} deployed={deployed} instance={instance.name} />
          )}
          {panel === "usage" && <Usage deployed={deployed} />}
        </section>
      </div>
      <Details
        {...{ deployed, status, path, instances, instance, group, scopes, member }}
        groupError={groups.error}
        onPick={setPicked}
        onRequested={() => setRequests(requests + 1)}
      />
    </main>
  );
}

function Footer({ instances }: { instances: Instance[] }) {
  const worst = mostUrgent(instances);
  if (!worst) return <div className="box-foot off">No instances</div>;
  const roles = Object.entries(worst.roles);
  const [, roleState] = roles.find(([, state]) => state !== "RUNNING") ?? roles[0] ?? [];
  const told = ({ name, state, message }: Instance) => [name, state, message].filter(Boolean).join(": ");
  const ready = instances.filter(({ state }) => state === "Ready").length;
  return (
    <div className={`box-foot ${toneOf(worst.state)}`} title={told(worst)}>
      {instances.length > MOST_DOTS
        ? `${ready}/${instances.length}`
        : instances.map((each) => (
            <i key={each.name} className={`dot ${toneOf(each.state)}`} title={told(each)} />
          ))}
      <span>{worst.state}</span>
      {roleState && <small>{roleState}</small>}
    </div>
  );
}
