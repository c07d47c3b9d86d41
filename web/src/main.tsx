import "@xyflow/react/dist/style.css";
import "uplot/dist/uPlot.min.css";
import "@xterm/xterm/css/xterm.css";
import "./styles/base.css";
import "./styles/canvas.css";
import "./styles/dialogs.css";
import "./styles/forms.css";
import "./styles/running.css";
import "./styles/views.css";
import { lazy, Suspense, useEffect } from "react";
import { createRoot } from "react-dom/client";
import { followAddress } from "./address";
import { keepAnalysed } from "./analysing";
import { call } from "./api";
import { Editor } from "./editor/Editor";
import { FileConflict } from "./editor/Merge";
import { Header } from "./Header";
import { Jobs, useJobs } from "./jobs";
import { List } from "./List";
import { keepWork } from "./opening";
import { Running } from "./running/Running";
import { save } from "./saving";
import { Fallback, inPageWords } from "./shared";
import { attempt, isDirty, isEditing, redo, undo, useStore } from "./store";

// The text editor takes a while to start, which the other views need not wait for.
const VIEWS = { list: List, canvas: Editor, source: lazy(() => import("./editor/Source")), running: Running };
const NOTICE_MS = 5000;

function Page() {
  const view = useStore((state) => state.view);
  const opening = useStore((state) => state.opening);
  const hasSession = useStore((state) => Boolean(state.session));
  const View = VIEWS[view];
  return (
    <>
      <Header />
      <Fallback key={view}>
        <Suspense>
          {opening ? <main className="empty">Opening {opening}…</main> : hasSession && <View />}
        </Suspense>
      </Fallback>
      <FileConflict />
      <Notice />
      <Jobs />
    </>
  );
}

/** An error stays until it is dismissed, or the next thing is done. */
function Notice() {
  const notice = useStore((state) => state.notice);
  const dismiss = () => useStore.setState({ notice: undefined });
  useEffect(() => {
    const timer = notice?.isError ? undefined : setTimeout(dismiss, NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  if (!notice) return null;
  return (
    <div
      className={`notice banner ${notice.isError ? "bad" : ""}`}
      role={notice.isError ? "alert" : "status"}
    >
      <span>{inPageWords(notice.text)}</span>
      <button className="quiet" onClick={dismiss} aria-label="Dismiss">
        ✕
      </button>
    </div>
  );
}

function onShortcut(event: KeyboardEvent): void {
  if (
    !(event.ctrlKey || event.metaKey) ||
    !isEditing(useStore.getState()) ||
    document.querySelector("dialog")
  )
    return;
  const [key, focused] = [event.key.toLowerCase(), event.target as HTMLElement];
  const isTyping = focused.matches("[data-typing], form input, [type=search]");
  if (key === "s") {
    // Leaving a field commits it.
    if (isTyping) focused.blur();
    void attempt(save);
  } else if (!isTyping && (key === "z" || key === "y")) {
    (key === "y" || event.shiftKey ? redo : undo)();
  } else {
    return;
  }
  event.preventDefault();
}

addEventListener("keydown", onShortcut);
addEventListener("beforeunload", (event) => {
  const isBusy = useJobs.getState().jobs.some((job) => job.state === "busy");
  if (isBusy || isDirty(useStore.getState())) event.preventDefault();
});
keepAnalysed();
keepWork();
followAddress();
void attempt(async () => useStore.setState({ session: await call("session") }));
createRoot(document.getElementById("root")!).render(<Page />);
