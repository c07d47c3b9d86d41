import { call, messageOf } from "./api";
import { notify, useStore } from "./store";
import type { Analysis } from "./types";

let isAsking = false;

function question() {
  const { text, target, home } = useStore.getState();
  return { text, ...target, file: home.kind === "file" ? home.file : "" };
}

/** One question at a time, so that quick typing does not queue up compilations. */
async function analyse(): Promise<void> {
  if (isAsking) return;
  isAsking = true;
  const asked = question();
  const isCurrent = () => JSON.stringify(asked) === JSON.stringify(question());
  try {
    const answer = await call<Partial<Analysis>>("analyse", asked);
    // Text that is not YAML has only faults: the classes stay as they were.
    if (isCurrent()) useStore.setState((state) => ({ analysis: { ...state.analysis, ...answer } }));
  } catch (error) {
    notify(messageOf(error), true);
  }
  isAsking = false;
  if (!isCurrent()) await analyse();
}

export function keepAnalysed(): void {
  useStore.subscribe((now, before) => {
    if (now.view !== "list" && (now.manifest !== before.manifest || now.target !== before.target))
      void analyse();
  });
}
