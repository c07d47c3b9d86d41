// What is open, and everything that changes it.
import { useMemo } from "react";
import { create } from "zustand";
import { call, messageOf } from "./api";
import { API_VERSION, editText, readManifest, type Draft, type Manifest } from "./manifest/manifest";
import { drawable, NO_ANALYSIS, scopesOf, type Scope } from "./manifest/scope";
import type { Analysis, Deployed, Opened, Session, Target, Versions } from "./types";

const UNDO_STEPS = 200;
const TYPING_PAUSE_MS = 800;
const BLANK = `apiVersion: ${API_VERSION}\nkind: Application\nmetadata: {name: untitled}\nspec:\n  members: {}\n`;

export type Home =
  | { kind: "draft"; file?: string; newline?: string }
  | { kind: "file"; file: string; version: string }
  | { kind: "cluster"; deployed: Deployed };

interface Design {
  home: Home;
  text: string;
  manifest: Manifest;
  /** The text as it was last opened, saved or deployed. */
  kept: string;
  /** Every text that was opened, saved or deployed: its members may have volumes somewhere. */
  published: string[];
  past: string[];
  future: string[];
  analysis: Analysis;
  target: Target;
  /** By context, the versions in the cluster from which this text descends. */
  seen: Map<string, Versions>;
  managedBy: string | null;
  root: number;
  trail: string[];
  selection: string[];
}

interface State extends Design {
  session?: Session;
  view: "list" | "canvas" | "source" | "running";
  notice?: { text: string; isError: boolean };
}

function design(text: string, home: Home, target: Target): Design {
  const history = { text, kept: text, published: [text], manifest: readManifest(text), past: [], future: [] };
  const place = { root: 0, trail: [], selection: [] };
  return { ...history, ...place, home, target, analysis: NO_ANALYSIS, seen: new Map(), managedBy: null };
}

const NOWHERE = { context: "", namespace: "default" };
export const useStore = create<State>(() => ({ ...design("", { kind: "draft" }, NOWHERE), view: "list" }));
const { getState: get, setState: set } = useStore;

export const notify = (text: string, isError = false) => set({ notice: { text, isError } });
export const select = (...selection: string[]) => set({ selection });
export const fileName = (home: Home) =>
  home.kind === "cluster" ? undefined : home.file?.replace(/.*\//, "");
export const isEditing = ({ view }: State) => view === "canvas" || view === "source";
export const isDirty = (state: Design) => state.text !== state.kept;

/** Runs what the user asked for, and says so if it fails. */
export async function attempt(action: () => unknown): Promise<void> {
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

/** The Application that the canvas shows, by the name that it has or would have in the chosen cluster. */
export function deployedOf({ manifest, root, target }: Design): Deployed | undefined {
  const { kind, name = "", namespace } = drawable(manifest)[root] ?? {};
  return kind === "Application" && target.context
    ? { context: target.context, namespace: namespace || target.namespace, name }
    : undefined;
}

let typedAt = 0;

export function setText(text: string, isTyping = false): void {
  const state = get();
  if (text === state.text) return;
  const continues = isTyping && Date.now() - typedAt < TYPING_PAUSE_MS;
  typedAt = isTyping ? Date.now() : 0;
  const past = continues ? state.past : [...state.past.slice(-UNDO_STEPS), state.text];
  set({ text, manifest: readManifest(text), past, future: [] });
}

/** Returns whether the change could be made. */
export function edit(scope: Scope, change: (draft: Draft) => void): boolean {
  try {
    if (!scope.resource)
      throw new Error(`${scope.origin} is not in this file, so it cannot be changed here.`);
    setText(editText(get().text, scope.resource, change));
    return true;
  } catch (error) {
    notify(messageOf(error), true);
    return false;
  }
}

function travel(from: "past" | "future", to: "past" | "future"): void {
  const state = get();
  const text = state[from].at(-1);
  if (text === undefined) return;
  typedAt = 0;
  set({
    text,
    manifest: readManifest(text),
    [from]: state[from].slice(0, -1),
    [to]: [...state[to], state.text],
  });
}
export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

const publish = (text: string) => [...new Set(get().published).add(text)];

const mayLeave = () => !isDirty(get()) || confirm("Discard the changes that are neither saved nor deployed?");

function show(opened: Design, view: State["view"], link: Record<string, string> = {}): void {
  set({ ...opened, view, notice: undefined });
  history.replaceState(null, "", `#${new URLSearchParams(link)}`);
}

export function showList(): void {
  if (mayLeave()) show(design("", { kind: "draft" }, NOWHERE), "list");
}

export function defaultTarget(): Target {
  const first = get().session?.contexts[0];
  return first ? { context: first.name, namespace: first.namespace } : NOWHERE;
}

export const openBlank = (target: Target) => show(design(BLANK, { kind: "draft" }, target), "canvas");

export async function openFile(file: string): Promise<void> {
  const { text, version } = await call("open_file", { file });
  show(design(text || BLANK, { kind: "file", file, version }, NOWHERE), "canvas", { file });
}

export async function openUpload(file: File): Promise<void> {
  const reader = new FileReader();
  await new Promise((done) => ((reader.onloadend = done), reader.readAsDataURL(file)));
  const data = String(reader.result).split(",")[1] ?? "";
  const { text, newline } = await call("upload", {
    file: file.name,
    data,
  });
  show(design(text || BLANK, { kind: "draft", file: file.name, newline }, NOWHERE), "canvas");
}

export async function openApplication(deployed: Deployed, view: State["view"]): Promise<void> {
  const { text, versions, managedBy } = await call("open_application", deployed);
  const { context, namespace } = deployed;
  const opened = design(text, { kind: "cluster", deployed }, { context, namespace });
  show({ ...opened, managedBy, seen: new Map([[context, versions]]) }, view, { ...deployed, view });
}

/** Takes the text that the cluster has now, in place of this one. */
export function adopt(context: string, { text, versions, managedBy }: Opened): void {
  const { home, kept } = get();
  const seen = new Map(get().seen).set(context, versions);
  // Undo must not bring back an older text with the newer text's right to overwrite.
  const history = text === get().text ? {} : { text, manifest: readManifest(text), past: [], future: [] };
  set({ ...history, seen, published: publish(text), managedBy, kept: home.kind === "file" ? kept : text });
}

export function markDeployed(context: string, text: string, versions: Versions): void {
  const state = get();
  const seen = new Map(state.seen).set(context, { ...state.seen.get(context), ...versions });
  set({ seen, published: publish(text), kept: state.home.kind === "file" ? state.kept : text });
  const deployed = deployedOf(state);
  if (!deployed) return;
  set({ view: "running", selection: [] });
  if (state.home.kind !== "file") history.replaceState(null, "", `#${new URLSearchParams({ ...deployed })}`);
}

export async function save(): Promise<void> {
  const { home, text } = get();
  if (home.kind !== "file") return download();
  const version = await call("save_file", {
    file: home.file,
    text,
    version: home.version,
  });
  set({ home: { ...home, version }, kept: text, published: publish(text) });
  notify(`Saved ${home.file}`);
}

export async function download(): Promise<void> {
  const { home, text, manifest } = get();
  const whole = await call("download", { text });
  const newline = (home.kind === "draft" && home.newline) || "\n";
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([whole.replaceAll("\n", newline)], { type: "application/yaml" }));
  link.download = fileName(home) ?? `${drawable(manifest)[0]?.name ?? "application"}.yaml`;
  link.click();
  URL.revokeObjectURL(link.href);
  set({ published: publish(text), kept: home.kind === "draft" ? text : get().kept });
}

export async function start(): Promise<void> {
  const session = await call("session");
  set({ session });
  const { file, context, namespace, name, view } = Object.fromEntries(
    new URLSearchParams(location.hash.slice(1)),
  );
  if (file) await openFile(file);
  else if (context && namespace && name) {
    await openApplication({ context, namespace, name }, view === "canvas" ? "canvas" : "running");
  }
}
