import { call, messageOf } from "./api";
import { isEditing, useStore } from "./store";

const RETRY_MS = 3000;

let isAsking = false;

function question() {
  const { text, target, home } = useStore.getState();
  return { text, ...target, file: home.kind === "file" ? home.file : "" };
}

/** One question at a time, so that quick typing does not queue up compilations. */
async function analyse(check: boolean): Promise<void> {
  if (isAsking || !isEditing(useStore.getState())) return;
  isAsking = true;
  const asked = question();
  const isCurrent = () => JSON.stringify(asked) === JSON.stringify(question());
  try {
    const { drawing, secrets, ...findings } = await call("analyse", { ...asked, check });
    // Text that cannot be read has only faults: the classes and the masks stay as they were.
    if (isCurrent()) {
      useStore.setState((state) => ({
        analysis: { ...state.analysis, ...drawing, ...findings, isChecked: check, problem: undefined },
        secrets: secrets ?? state.secrets,
      }));
    }
  } catch (error) {
    const failed = { faults: [], isChecked: false, problem: messageOf(error) };
    useStore.setState((state) => ({ analysis: { ...state.analysis, ...failed } }));
    setTimeout(() => analyse(true), RETRY_MS);
  }
  isAsking = false;
  if (!check || !isCurrent()) await analyse(true);
}

export function keepAnalysed(): void {
  useStore.subscribe((now, before) => {
    const hasChanged = now.manifest !== before.manifest || now.target !== before.target;
    if (!hasChanged && isEditing(now) === isEditing(before)) return;
    if (hasChanged && now.analysis.isChecked)
      useStore.setState({ analysis: { ...now.analysis, isChecked: false } });
    // At first only the classes, so that a large application is drawn while it is being compiled.
    void analyse(now.analysis.palette.length > 0);
  });
}
