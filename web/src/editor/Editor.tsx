import type { KeyboardEvent } from "react";
import { Canvas } from "../canvas/Canvas";
import { connect, nameForMember, namesIn } from "../manifest/edits";
import { NO_ANALYSIS } from "../manifest/scope";
import { edit, select, useScopes, useStore } from "../store";
import { Faults } from "./Faults";
import { Inspector, removeSelection } from "./Inspector";
import { CLASS_TYPE, Palette } from "./Palette";

export function Editor() {
  const scopes = useScopes();
  const scope = scopes.at(-1);
  const isBroken = useStore((state) => state.manifest.isBroken);
  const isValid = useStore(({ analysis }) => analysis.isChecked && !analysis.faults.length);
  if (!scope || isBroken) {
    return (
      <main className="stack">
        <div className="empty">
          <p>
            {isBroken
              ? isValid
                ? "The source is valid, but is written in a form of YAML that cannot be drawn."
                : "The source cannot be drawn until it is valid YAML."
              : "The source holds no Application or Assembly to draw."}
          </p>
          <button onClick={() => useStore.setState({ view: "source" })}>Show the source</button>
        </div>
        <Faults />
      </main>
    );
  }
  const add = (ref: string) => {
    const name = nameForMember(scope, ref);
    if (ref && edit(scope, (draft) => draft.set(["members", name], { class: ref })))
      select(`members:${name}`);
  };
  const onKeyDown = ({ key }: KeyboardEvent) =>
    (key === "Delete" || key === "Backspace") && removeSelection(scope);
  return (
    <main className="editor">
      <Palette scope={scope} onAdd={add} />
      <div className="stack">
        <div
          className="stack"
          onKeyDown={onKeyDown}
          onDragOver={(event) => event.dataTransfer.types.includes(CLASS_TYPE) && event.preventDefault()}
          onDrop={(event) => add(event.dataTransfer.getData(CLASS_TYPE))}
        >
          {scope.analysis.classes === NO_ANALYSIS.classes &&
          !scope.analysis.faults.length &&
          !scope.analysis.problem ? (
            <div className="empty" />
          ) : (
            <Canvas
              scopes={scopes}
              onConnect={
                scope.resource && ((from, to) => edit(scope, (draft) => connect(draft, scope, from, to)))
              }
            >
              {!namesIn(scope, "members").length && (
                <p className="hint">
                  Drag a class here from the catalog. Then drag from an output to an input to wire them.
                </p>
              )}
            </Canvas>
          )}
        </div>
        <Faults />
      </div>
      <Inspector scopes={scopes} />
    </main>
  );
}
