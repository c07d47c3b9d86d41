import { drawable, idOf, rootMemberOf } from "../manifest/scope";
import { useStore } from "../store";
import type { Fault } from "../types";

const showLine = (line: number | null) =>
  useStore.setState({ view: "source", wanted: line ? { line } : undefined });

/** In the drawing it selects the box or wire that a fault is about. Otherwise it goes to its line. */
function reveal(fault: Fault): void {
  const { manifest, view, target } = useStore.getState();
  const roots = drawable(manifest);
  const user = roots.find((each) => idOf(each, target) === fault.user);
  const member = user && rootMemberOf(fault, user.spec);
  const root = roots.findIndex((each) => idOf(each, target) === (member ? fault.user : fault.scope));
  const [, section, key] =
    /^spec\.(members|connections|expose|networks|terminals)[.[]([^.[\]]+)/.exec(fault.path) ?? [];
  const id = member ? `members:${member}` : section && `${section}:${key}`;
  if (view === "source" || root < 0 || !id) showLine(fault.line);
  else useStore.setState({ root, trail: [], selection: [id] });
}

export function Faults() {
  const { faults, notes, isChecked, problem } = useStore((state) => state.analysis);
  return (
    <section className="faults" aria-label="Faults" aria-live="polite">
      {problem && <p className="error">Not checked: {problem}</p>}
      {!faults.length && !problem && (
        <p className={isChecked ? "fine" : ""}>{isChecked ? "No faults" : "Checking…"}</p>
      )}
      {faults.map((fault, index) => (
        <div key={index} className="fault">
          {fault.line && (
            <button className="link" onClick={() => showLine(fault.line)}>
              Line {fault.line}
            </button>
          )}
          <button onClick={() => reveal(fault)}>
            <span className="error">{fault.message}</span>
            {fault.path !== `line ${fault.line}` && (
              <code>
                {fault.origin} {fault.path}
              </code>
            )}
          </button>
        </div>
      ))}
      {notes.map((note, index) => (
        <p key={index}>{note}</p>
      ))}
    </section>
  );
}
