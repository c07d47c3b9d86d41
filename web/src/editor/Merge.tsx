// Someone else has changed what this source was opened from or last deployed as.
import { useState } from "react";
import { call, messageOf } from "../api";
import { Dialog } from "../dialogs";
import { pathText } from "../manifest/data";
import { editManifest } from "../manifest/draft";
import { idOf } from "../manifest/scope";
import { adopt } from "../opening";
import { save, useFileConflict } from "../saving";
import { Problem } from "../shared";
import { attempt, fileName, setText, useStore } from "../store";
import type { Plan, Stale } from "../types";

/** Writes their edits into the text, as one step of Undo. */
function merge({ stale, versions }: Plan, doTheirsWin: boolean): void {
  const { target, seen } = useStore.getState();
  let { manifest } = useStore.getState();
  for (const { id, edits } of stale) {
    const resource = manifest.resources.find((each) => idOf(each, target) === id)!;
    manifest = editManifest(manifest, resource, (draft) => {
      for (const { path, value } of (edits ?? []).filter((each) => doTheirsWin || !each.isConflict)) {
        if (value === null) draft.remove(path, Math.min(path.length - 1, 2));
        else draft.set(path, value);
      }
    });
  }
  setText(manifest, { seen: { ...seen, [target.context]: { ...seen[target.context], ...versions } } });
}

const pathsOf = ({ edits }: Stale, isConflict: boolean) =>
  (edits ?? []).flatMap((each) => (each.isConflict === isConflict ? pathText(each.path) : [])).join(", ");

export function Merge(props: { plan: Plan; onMerged: () => void; onDiscarded: () => void }) {
  const { plan, onMerged, onDiscarded } = props;
  const { home, target } = useStore();
  const [problem, setProblem] = useState("");
  const act = (action: () => unknown, then: () => void) => () =>
    Promise.resolve()
      .then(action)
      .then(then, (error) => setProblem(messageOf(error)));
  const hasConflicts = plan.stale.some((each) => pathsOf(each, true));
  const overwrites = plan.stale.some((each) => !each.edits);
  const deployed = home.kind === "cluster" && home.deployed.context === target.context && home.deployed;
  const isGone = plan.stale.some(({ isDeleted, id }) => isDeleted && id.includes("/Application/"));
  return (
    <>
      <Problem error={problem} />
      {plan.stale.map((each) => (
        <div key={each.id} className="banner busy" role="alert">
          <p>
            <strong>{each.title}</strong> {each.isDeleted ? "has been deleted from" : "has changed in"} the
            cluster {target.context} since you opened, planned or deployed it.
          </p>
          {pathsOf(each, false) && <p>They changed {pathsOf(each, false)}.</p>}
          {pathsOf(each, true) && <p className="error">You both changed {pathsOf(each, true)}.</p>}
          {!each.edits && (
            <p>Deploying yours would {each.isDeleted ? "create it again" : "overwrite theirs"}.</p>
          )}
        </div>
      ))}
      <p className="help">Merging changes only the text in the editor, and then shows the plan.</p>
      <div className="controls">
        <button className="primary" onClick={act(() => merge(plan, false), onMerged)}>
          {hasConflicts || overwrites ? "Merge, keeping mine" : "Merge"}
        </button>
        {hasConflicts && (
          <button onClick={act(() => merge(plan, true), onMerged)}>Merge, taking theirs</button>
        )}
        {deployed && !isGone && (
          <button
            onClick={act(async () => adopt(deployed, await call("open_application", deployed)), onDiscarded)}
          >
            Discard mine and load the newer
          </button>
        )}
      </div>
    </>
  );
}

export function FileConflict() {
  const { lines } = useFileConflict();
  const name = useStore((state) => fileName(state.home));
  const close = () => useFileConflict.setState({ lines: undefined });
  const decide = (winner: "mine" | "theirs") => () => (close(), attempt(() => save(winner)));
  if (!lines) return null;
  return (
    <Dialog label="The file has changed" onClose={close}>
      <header>
        <h2>The file has changed</h2>
      </header>
      <p className="plan">
        {name} has changed on disk, and you have both edited it at line {lines.join(", ")}. All other changes
        are kept either way.
      </p>
      <footer>
        <button onClick={close}>Cancel</button>
        <button onClick={decide("theirs")}>Save, taking theirs</button>
        <button onClick={decide("mine")}>Save, keeping mine</button>
      </footer>
    </Dialog>
  );
}
