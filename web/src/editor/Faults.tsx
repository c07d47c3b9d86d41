import { drawable } from "../manifest/scope";
import { useStore } from "../store";
import type { Fault } from "../types";

/** Selects the box or wire that a fault is about, or shows the source if it has none. */
function reveal({ origin, path }: Fault): void {
  const { manifest, view } = useStore.getState();
  const root = drawable(manifest).findIndex(({ kind, name }) => `${kind}/${name}` === origin);
  const [, section, key] =
    /^spec\.(members|connections|expose|networks|terminals)[.[]([^.[\]]+)/.exec(path) ?? [];
  const isDrawn = root >= 0 && !path.startsWith("spec.classes");
  if (!isDrawn) useStore.setState({ view: "source" });
  else
    useStore.setState({
      root,
      trail: [],
      selection: section ? [`${section}:${key}`] : [],
      view: view === "source" ? "canvas" : view,
    });
}

export function Faults() {
  const { faults, notes, isChecked } = useStore((state) => state.analysis);
  return (
    <section className="faults" aria-label="Faults" aria-live="polite">
      {!faults.length && <p className={isChecked ? "fine" : ""}>{isChecked ? "No faults" : "Checking…"}</p>}
      {faults.map((fault, index) => (
        <button key={index} onClick={() => reveal(fault)}>
          <span className="error">{fault.message}</span>
          <code>
            {fault.origin} {fault.path}
          </code>
        </button>
      ))}
      {notes.map((note, index) => (
        <p key={index}>{note}</p>
      ))}
    </section>
  );
}
