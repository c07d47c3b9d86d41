import "@xyflow/react/dist/style.css";
import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/canvas.css";
import "./styles/forms.css";
import "./styles/running.css";
import "./styles/views.css";
import { useEffect } from "react";
import { createRoot } from "react-dom/client";
import { keepAnalysed } from "./analysing";
import { Editor } from "./editor/Editor";
import { Source } from "./editor/Source";
import { Header } from "./Header";
import { List } from "./List";
import { Running } from "./running/Running";
import { Fallback } from "./shared";
import { attempt, isDirty, isEditing, redo, save, start, undo, useStore } from "./store";

const VIEWS = { list: List, canvas: Editor, source: Source, running: Running };
const NOTICE_MS = 5000;

function Page() {
  const view = useStore((state) => state.view);
  const hasSession = useStore((state) => Boolean(state.session));
  const View = VIEWS[view];
  return (
    <>
      <Header />
      <Fallback key={view}>{hasSession && <View />}</Fallback>
      <Notice />
    </>
  );
}

/** An error stays until it is dismissed. */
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
      <span>{notice.text}</span>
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
addEventListener("beforeunload", (event) => isDirty(useStore.getState()) && event.preventDefault());
keepAnalysed();
void attempt(start);
createRoot(document.getElementById("root")!).render(<Page />);
