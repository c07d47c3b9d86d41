// The panels beneath the running drawing.
import { useState, type ComponentType, type ReactNode } from "react";
import { own } from "../manifest/data";
import { Tabs } from "../shared";
import { useStore } from "../store";
import type { Deployed, Instance } from "../types";
import { groupOf, type Focus } from "./instances";
import { Nodes } from "./Nodes";
import { Output } from "./operations";
import { Events, Panel, Usage } from "./panels";
import { Revisions } from "./Revisions";
import { Snapshots } from "./Snapshots";
import { Console, SerialLog } from "./terminals";
import { Watches } from "./Watches";

const narrowed = ({ deployed, path, picked, chosen }: Focus) => ({
  deployed,
  only: path || picked ? chosen : undefined,
});

const hint = (label: string, text: string) => (
  <Panel label={label}>
    <p className="help">{text}</p>
  </Panel>
);

const ofInstance = (label: string, View: ComponentType<{ deployed: Deployed; instance: Instance }>): Tab => [
  label,
  ({ deployed, instance }) =>
    instance ? (
      <View key={instance.name} {...{ deployed, instance }} />
    ) : (
      hint(label, "Select a box, or pick one instance.")
    ),
];

type Tab = [title: string, render: (focus: Focus) => ReactNode];

const TABS: Record<string, Tab> = {
  events: ["Events", (focus) => <Events {...narrowed(focus)} />],
  watches: [
    "Watches",
    ({ deployed, chosen, group }) =>
      chosen[0] ? (
        <Watches {...{ deployed, group }} member={groupOf(chosen[0].name)} />
      ) : (
        hint("Watches", "There is no instance.")
      ),
  ],
  log: ofInstance("Serial log", SerialLog),
  console: ofInstance("Console", Console),
  output: ["Output", ({ deployed }) => <Output deployed={deployed} />],
  usage: ["Usage", (focus) => <Usage {...narrowed(focus)} />],
  nodes: ["Nodes", (focus) => <Nodes focus={focus} />],
  revisions: ["Revisions", (focus) => <Revisions focus={focus} />],
  snapshots: [
    "Snapshots",
    ({ deployed, status }) => (
      <Snapshots deployed={deployed} instances={status.instances.map(({ name }) => name)} />
    ),
  ],
};

export function Drawer({ focus }: { focus: Focus }) {
  const panel = useStore((state) => (own(TABS, state.panel) ? state.panel : "events"));
  const [isTall, setTall] = useState(false);
  return (
    <section className={isTall ? "drawer tall" : "drawer"}>
      <header>
        <Tabs
          label="Records"
          tabs={Object.entries(TABS).map(([name, [title]]) => [name, title])}
          current={panel}
          onChoose={(chosen) => useStore.setState({ panel: chosen })}
        />
        <button
          className="quiet"
          onClick={() => setTall(!isTall)}
          aria-pressed={isTall}
          aria-label="Enlarge the panel"
          title="Enlarge the panel"
        >
          {isTall ? "▼" : "▲"}
        </button>
      </header>
      {TABS[panel]![1](focus)}
    </section>
  );
}
