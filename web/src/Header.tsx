import { useEffect, useState } from "react";
import { DeployDialog } from "./editor/DeployDialog";
import { TargetPicker } from "./editor/TargetPicker";
import { Choice, Field, type Option } from "./forms/inputs";
import { useJobs } from "./jobs";
import { drawable } from "./manifest/scope";
import { defaultTarget, showList } from "./opening";
import { download, save } from "./saving";
import { Tabs } from "./shared";
import { attempt, fileName, isDirty, isEditing, redo, undo, useStore } from "./store";

export function Header() {
  const isOpen = useStore((state) => state.view !== "list" && Boolean(state.session));
  return (
    <header>
      <div className="toolbar">
        <button className="brand" onClick={showList} title="All applications">
          <img src="icon.svg" alt="" /> Gridwire
        </button>
        {isOpen ? <Tools /> : <span className="spacer" />}
        <ThemeButton />
      </div>
      {isOpen && <Whereabouts />}
    </header>
  );
}

function Tools() {
  const state = useStore();
  const { view, home, past, future, target } = state;
  const [isPlanning, setPlanning] = useState(false);
  const isDeploying = useJobs(({ jobs }) =>
    jobs.some((job) => job.title === "Deploy" && job.state === "busy"),
  );
  const plan = () => {
    const { context, namespace } = defaultTarget();
    if (!target.context) {
      useStore.setState({
        target: { context, namespace: target.namespace === "default" ? namespace : target.namespace },
      });
    }
    setPlanning(true);
  };
  return (
    <>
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
      {isDirty(state) && <span className="pill busy">Edited</span>}
      <span className="spacer muted">{fileName(home)}</span>
      {isEditing(state) && (
        <>
          <button onClick={undo} disabled={!past.length} title="Ctrl+Z">
            Undo
          </button>
          <button onClick={redo} disabled={!future.length} title="Ctrl+Shift+Z">
            Redo
          </button>
        </>
      )}
      {home.kind === "file" && (
        <button onClick={() => attempt(save)} title="Ctrl+S">
          Save
        </button>
      )}
      <button onClick={() => attempt(download)}>Download</button>
      {(isEditing(state) || isDirty(state) || home.kind !== "cluster") && (
        <button className="primary" onClick={plan} disabled={isDeploying}>
          Deploy…
        </button>
      )}
      {isPlanning && <DeployDialog onClose={() => setPlanning(false)} />}
    </>
  );
}

function Whereabouts() {
  const { manifest, root, opened } = useStore();
  const resources = drawable(manifest);
  const options = resources.map(({ kind, name, namespace }, index): Option => [
    String(index),
    `${kind} ${name}${namespace && ` in ${namespace}`}`,
  ]);
  return (
    <div className="toolbar second">
      <TargetPicker />
      {resources.length > 1 && (
        <div className="target">
          <Field label="Resource">
            <Choice
              value={String(Math.min(root, resources.length - 1))}
              options={options}
              onChoose={(index) =>
                useStore.setState({ root: Number(index), trail: [], selection: [], instance: "" })
              }
            />
          </Field>
        </div>
      )}
      {opened?.managedBy && <span className="count">Managed by {opened.managedBy}</span>}
    </div>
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
