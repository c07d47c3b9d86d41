import { call, messageOf } from "./api";
import { NO_ANALYSIS } from "./manifest/scope";
import { isEditing, notify, useStore } from "./store";

let isAsking = false;

function question() {
  const { text, target, home } = useStore.getState();
  return { text, ...target, file: home.kind === "file" ? home.file : "" };
}

/** One question at a time, so that quick typing does not queue up compilations. */
async function analyse(check: boolean): Promise<void> {
  if (isAsking) return;
  isAsking = true;
  const asked = question();

  const isCurrent = () => JSON.stringify(asked) === JSON.stringify(question());
  try {
    const answer = await call("analyse", { ...asked, check });
    // Text that is not YAML has only faults: the classes stay as they were.
    if (isCurrent()) useStore.setState((state) => ({ analysis: { ...state.analysis, ...answer } }));
  } catch (error) {
    notify(messageOf(error), true);
  }
  isAsking = false;
  if (!check || !isCurrent()) await analyse(true);
}

export function keepAnalysed(): void {
  useStore.subscribe((now, before) => {
    const hasChanged = now.manifest !== before.manifest || now.target !== before.target;
    // At first only the classes, so that a large application is drawn while it is being compiled.
    if (isEditing(now) && (hasChanged || !isEditing(before))) void analyse(now.analysis !== NO_ANALYSIS);
  });
}
