// The application as the cluster has it, which may differ from the text in the editor.
import { useCallback, useEffect, useMemo, useState } from "react";
import { isStale, useCall } from "../api";
import { Canvas } from "../canvas/Canvas";
import { pathOf } from "../canvas/graph";
import { useJobs } from "../jobs";
import { isSame, own } from "../manifest/data";
import { readManifest } from "../manifest/manifest";
import { NO_ANALYSIS, scopesOf } from "../manifest/scope";
import { adopt, originOf } from "../opening";
import { Freshness } from "../shared";
import { deployedOf, isDirty, useStore } from "../store";
import type { Deployed, Instance, Status } from "../types";
import { Details } from "./Details";
import { Drawer } from "./Drawer";
import { byMember, groupOf, mostUrgent, toneOf, type Focus } from "./instances";
import { Snapshots } from "./Snapshots";

const MOST_DOTS = 8;
const RECENT_MS = 1000;

export function Running() {
  const deployed = deployedOf(useStore());
  if (deployed) return <Application key={JSON.stringify(deployed)} deployed={deployed} />;
  return <main className="empty">Choose a cluster and an Application to see it run.</main>;
}

/** Reads the Application's source again whenever someone changes it, and begins with what was just opened. */
function useLiveScopes(deployed: Deployed, status?: Status | null) {
  const { context, namespace } = deployed;
  const trail = useStore((state) => state.trail);
  const isHome = useStore((state) => isSame(originOf(state.home), { deployed }));
  const [first] = useState(isHome ? useStore.getState().opened : undefined);
  const [isRecent] = useState(Date.now() - (first?.time ?? 0) < RECENT_MS);
  const [firstCue, setFirstCue] = useState<string>();
  const cue = status ? `${status.version} ${status.revision}` : undefined;
  if (cue && !firstCue) setFirstCue(cue);
  const isFirstCurrent =
    first && isRecent && cue === firstCue && Object.values(first.versions).includes(status?.version ?? "");
  const asked = useCall("open_application", status && !isFirstCurrent ? deployed : null, 0, cue);
  const opened = asked.answer ?? first;
  const text = opened?.text;
  const checked = useCall(
    "analyse",
    text && status?.phase === "Invalid" ? { text, context, namespace } : null,
    0,
    cue,
  );
  useEffect(() => {
    if (asked.answer && !isDirty(useStore.getState())) adopt(deployed, asked.answer);
  }, [asked.answer]);
  const manifest = useMemo(() => {
    const edited = useStore.getState().manifest;
    return text === edited.text ? edited : readManifest(text ?? "");
  }, [text]);
  const scopes = useMemo(() => {
    const analysis = { ...NO_ANALYSIS, ...opened?.drawing, faults: checked.answer?.faults ?? [] };
    return scopesOf(manifest, analysis, deployed, 0, trail);
  }, [opened, checked.answer, trail]);
  return { scopes, asked };
}

function Application({ deployed }: { deployed: Deployed }) {
  const finished = useJobs((state) => state.finished);
  const asked = useCall("status", deployed, 1, finished);
  const status = asked.answer;
  const { scopes, asked: source } = useLiveScopes(deployed, status);
  const selection = useStore((state) => state.selection);
  const picked = useStore((state) => state.instance);
  const panel = useStore((state) => state.panel);

  const index = useMemo(() => byMember(status?.instances ?? []), [JSON.stringify(status?.instances)]);
  const prefix = scopes.at(-1)?.prefix ?? "";
  const footer = useCallback(
    (member: string) => status && <Footer instances={index.get(prefix + member) ?? []} />,
    [index, prefix],
  );
  const [section, key] = pathOf(selection[0] ?? "");
  const member = section === "members" ? String(key) : undefined;
  const path = member ? prefix + member : prefix.slice(0, -1);
  const instances = index.get(path) ?? [];
  const chosen = picked ? instances.filter(({ name }) => name === picked) : instances;
  const instance = chosen.length === 1 ? chosen[0] : undefined;
  // It takes a compilation, so it waits until something needs it.
  const groups = useCall(
    "groups",
    status && (instance || panel === "watches") ? deployed : null,
    0,
    status?.revision,
  );
  const group = chosen[0] && own(groups.answer, groupOf(chosen[0].name));

  if (status === null) {
    return (
      <main className="stack">
        <Freshness of={asked} />
        <p className="empty">
          {deployed.name} is not deployed in the namespace {deployed.namespace} of {deployed.context}.
        </p>
        <Snapshots deployed={deployed} />
      </main>
    );
  }
  const focus: Focus | undefined = status && {
    deployed,
    status,
    path,
    instances,
    picked,
    chosen,
    instance,
    group,
  };
  return (
    <main className={isStale(asked) ? "running stale" : "running"}>
      <div className="stack">
        {isStale(asked) && <Freshness of={asked} />}
        {scopes.length ? (
          <Canvas scopes={scopes} footer={footer} />
        ) : (
          <div className="empty">{status && <Freshness of={source} />}</div>
        )}
        {focus ? <Drawer focus={focus} /> : <section className="drawer" />}
      </div>
      {focus ? (
        <Details {...{ focus, scopes, member }} isStale={isStale(asked)} groupError={groups.error} />
      ) : (
        <aside className="inspector" />
      )}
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
