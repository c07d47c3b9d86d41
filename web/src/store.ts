// What is open, and how it is edited.
import { useMemo } from "react";
import { create } from "zustand";
import { messageOf } from "./api";
import { editManifest, type Draft } from "./manifest/draft";
import { recorded, travelled, type History, type Seen } from "./manifest/history";
import { carry } from "./manifest/hunks";
import { readManifest, type Manifest } from "./manifest/manifest";
import { drawable, NO_ANALYSIS, scopesOf, type Scope } from "./manifest/scope";
import type { Splice } from "./manifest/splicing";
import type { Analysis, Deployed, Opened, Session, Target } from "./types";

const TYPING_PAUSE_MS = 800;

export type Home =
  | { kind: "draft"; id: string; file?: string; encoding?: string; hasBom?: boolean }
  | { kind: "file"; file: string; version: string; encoding: string; hasBom: boolean }
  | { kind: "cluster"; deployed: Deployed };

export interface Design extends History {
  home: Home;
  manifest: Manifest;
  /** The text as it was last opened, saved or deployed. */
  kept: string;
  /** Every text that was opened, saved or deployed: its members may have volumes somewhere. */
  published: string[];
  analysis: Analysis;
  target: Target;
  /** What the cluster answered when this was opened from it. */
  opened?: Opened & { time: number };
}

/** What is looked at. The address holds all of it. */
export interface Place {
  view: "list" | "canvas" | "source" | "running";
  root: number;
  trail: string[];
  selection: string[];
  instance: string;
  panel: string;
}

export interface State extends Design, Place {
  session?: Session;
  /** What is being opened. */
  opening?: string;
  notice?: { text: string; isError: boolean };
  /** A line for the source to go to. */
  wanted?: { line: number };
}

export function design(text: string, secrets: History["secrets"], home: Home, target: Target): Design {
  const history = { text, secrets, seen: {}, past: [], future: [], kept: text, published: [text] };
  return { ...history, manifest: readManifest(text), home, target, analysis: NO_ANALYSIS, opened: undefined };
}

export const NOWHERE = { context: "", namespace: "default" };
export const NOTHING = design("", [], { kind: "draft", id: "" }, NOWHERE);
export const START: Place = { view: "list", root: 0, trail: [], selection: [], instance: "", panel: "" };
export const useStore = create<State>(() => ({ ...NOTHING, ...START }));
const { getState: get, setState: set } = useStore;

export const notify = (text: string, isError = false) => set({ notice: { text, isError } });
export const select = (...selection: string[]) => set({ selection, instance: "" });
export const reselect = (old: string, id: string) =>
  select(...get().selection.map((each) => (each === old ? id : each)));
export const fileName = (home: Home) =>
  home.kind === "cluster" ? undefined : home.file?.replace(/.*\//, "");
export const isEditing = ({ view }: State) => view === "canvas" || view === "source";
export const isDirty = (state: Pick<Design, "text" | "kept">) => state.text !== state.kept;

// An error is about what was just tried, so it goes with the next edit or view.
useStore.subscribe((now, before) => {
  const hasMoved = now.text !== before.text || now.view !== before.view;
  if (hasMoved && now.notice?.isError && now.notice === before.notice) set({ notice: undefined });
});

/** Runs what the user asked for, and says so if it fails. */
export async function attempt(action: () => unknown): Promise<void> {
  if (get().notice?.isError) set({ notice: undefined });
  try {
    await action();
  } catch (error) {
    notify(messageOf(error), true);
  }
}

export function useScopes(): Scope[] {
  const { manifest, analysis, target, root, trail } = useStore();
  return useMemo(
    () => scopesOf(manifest, analysis, target, root, trail),
    [manifest, analysis, target, root, trail],
  );
}

/** The Application that the canvas shows, or else the first, by the name that it has or would have in the cluster. */
export function deployedOf({ manifest, root, target }: State): Deployed | undefined {
  const [shown, first] = [drawable(manifest)[root], drawable(manifest)[0]];
  const { kind, name = "", namespace } = (shown?.kind === "Application" ? shown : first) ?? {};
  return kind === "Application" && target.context
    ? { context: target.context, namespace: namespace || target.namespace, name }
    : undefined;
}

let typedAt = 0;

/** One step of Undo, unless it continues what was `typed` a moment ago. `seen` goes with a merge. */
export function setText(manifest: Manifest, { typed, seen }: { typed?: Splice[]; seen?: Seen } = {}): void {
  const [state, { text }] = [get(), manifest];
  if (text === state.text && !seen) return;
  const continues = Boolean(typed) && Date.now() - typedAt < TYPING_PAUSE_MS;
  typedAt = typed ? Date.now() : 0;
  const secrets = state.secrets && carry(state.secrets, state.text, text, typed);
  set({ ...recorded(state, { text, secrets, ...(seen && { seen }) }, continues), manifest });
}

/** Returns whether the change could be made. */
export function edit(scope: Scope, change: (draft: Draft) => void): boolean {
  try {
    if (!scope.resource)
      throw new Error(`${scope.origin} is not in this file, so it cannot be changed here.`);
    setText(editManifest(get().manifest, scope.resource, change));
    return true;
  } catch (error) {
    notify(messageOf(error), true);
    return false;
  }
}

function travel(from: "past" | "future"): void {
  if (!get()[from].length) return;
  const history = travelled(get(), from);
  typedAt = 0;
  // A wire is selected by its number, which may now be another's.
  const selection = get().selection.filter((id) => !id.startsWith("connections:"));
  set({ ...history, manifest: readManifest(history.text), selection });
}
export const undo = () => travel("past");
export const redo = () => travel("future");
