import { useEffect, useState } from "react";
import { DeployDialog } from "./editor/DeployDialog";
import { TargetPicker } from "./editor/TargetPicker";
import { Choice, type Option } from "./forms/inputs";
import { drawable } from "./manifest/scope";
import { Tabs } from "./shared";
import {
  attempt,
  defaultTarget,
  download,
  fileName,
  isDirty,
  redo,
  save,
  showList,
  undo,
  useStore,
} from "./store";

export function Header() {
  const view = useStore((state) => state.view);
  return (
    <header className="toolbar">
      <button className="brand" onClick={showList} title="All applications">
        <img src="icon.svg" alt="" /> Gridwire
      </button>
      {view === "list" ? <span className="spacer" /> : <Tools />}
      <ThemeButton />
    </header>
  );
}

function Tools() {
  const state = useStore();
  const { view, home, manifest, root, past, future, target, managedBy } = state;
  const [isPlanning, setPlanning] = useState(false);
  const resources = drawable(manifest);
  const plan = () => {
    if (!target.context) useStore.setState({ target: defaultTarget() });
    setPlanning(true);
  };
  return (
    <>
      {resources.length > 1 && (
        <Choice
          label="Resource"
          value={String(Math.min(root, resources.length - 1))}
          options={resources.map(({ kind, name }, index): Option => [String(index), `${kind} ${name}`])}
          onChoose={(index) => useStore.setState({ root: Number(index), trail: [], selection: [] })}
        />
      )}
      <Tabs
        label="View"
        tabs={[
          ["canvas", "Canvas"],
          ["source", "Source"],
          ["running", "Running"],
        ]}
        current={view}
        onChoose={(chosen) => useStore.setState({ view: chosen })}
      />
      <span className="spacer muted">
        {[isDirty(state) && "Edited", fileName(home), managedBy && `Managed by ${managedBy}`]
          .filter(Boolean)
          .join(" · ")}
      </span>
      <TargetPicker />
      <button onClick={undo} disabled={!past.length} title="Ctrl+Z">
        Undo
      </button>
      <button onClick={redo} disabled={!future.length} title="Ctrl+Shift+Z">
        Redo
      </button>
      {home.kind === "file" && (
        <button onClick={() => attempt(save)} title="Ctrl+S">
          Save
        </button>
      )}
      <button onClick={() => attempt(download)}>Download</button>
      <button className="primary" onClick={plan}>
        Deploy…
      </button>
      {isPlanning && <DeployDialog onClose={() => setPlanning(false)} />}
    </>
  );
}

/** The system's theme, until the user picks the other. */
function ThemeButton() {
  const [chosen, setChosen] = useState(localStorage.getItem("gridwire-theme") ?? "");
  useEffect(() => void (document.documentElement.dataset.theme = chosen), [chosen]);
  const toggle = () => {
    const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("gridwire-theme", isDark ? "light" : "dark");
    setChosen(isDark ? "light" : "dark");
  };
  return (
    <button
      className="quiet"
      onClick={toggle}
      aria-label="Switch between light and dark"
      title="Light or dark"
    >
      <svg viewBox="0 0 16 16" width="16" height="16" fill="currentColor">
        <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" strokeWidth="1.5" />
        <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" />
      </svg>
    </button>
  );
}
