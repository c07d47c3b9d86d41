// One Undo for the drawing and the source.
import type { Versions } from "../types";
import type { Span } from "./hunks";

const MOST_STEPS = 200;

export interface Step {
  text: string;
  /** Null while nobody can tell, as in a file that was not YAML when it was opened. */
  secrets: Span[] | null;
}

/** By context, the versions in the cluster from which the text descends. */
export type Seen = Record<string, Versions>;

export interface History extends Step {
  seen: Seen;
  /** A step has `seen` if a merge followed it: without the merged edits, the text loses its right to overwrite them. */
  past: (Step & { seen?: Seen })[];
  future: History["past"];
}

export function recorded(history: History, next: Step & { seen?: Seen }, continues = false): History {
  const { text, secrets, seen, past } = history;
  const step = { text, secrets, seen: next.seen && seen };
  return { seen, ...next, past: continues ? past : [...past.slice(-MOST_STEPS), step], future: [] };
}

export function travelled(history: History, from: "past" | "future"): History {
  const { text, secrets, seen, past, future } = history;
  const step = history[from].at(-1);
  if (!step) return history;
  const left = { text, secrets, seen: step.seen && seen };
  const stacks =
    from === "past"
      ? { past: past.slice(0, -1), future: [...future, left] }
      : { past: [...past, left], future: future.slice(0, -1) };
  return { ...step, seen: step.seen ?? seen, ...stacks };
}
