// Opens files and applications. The server keeps each one's unfinished work, so that Back and reload lose nothing.
import { call } from "./api";
import { isSame } from "./manifest/data";
import { carry } from "./manifest/hunks";
import { API_VERSION, readManifest } from "./manifest/manifest";
import { drawable, NO_ANALYSIS } from "./manifest/scope";
import {
  design,
  isDirty,
  NOTHING,
  NOWHERE,
  START,
  useStore,
  type Design,
  type Home,
  type Place,
} from "./store";
import type { Deployed, Opened, Target } from "./types";

const BLANK = `apiVersion: ${API_VERSION}\nkind: Application\nmetadata: {name: untitled}\nspec:\n  members: {}\n`;
const KEPT = ["text", "secrets", "kept", "published", "seen", "home", "target"] as const;
type Work = Pick<Design, (typeof KEPT)[number]>;

export type Origin = { file: string } | { draft: string } | { deployed: Deployed };

const { getState: get, setState: set } = useStore;
const tab = (sessionStorage.gridwireTab ??= crypto.randomUUID()) as string;

export function originOf(home: Home): Origin {
  if (home.kind === "cluster") return { deployed: home.deployed };
  return home.kind === "file" ? { file: home.file } : { draft: home.id };
}

export function keyOf(origin: Origin): string {
  if ("draft" in origin) return origin.draft;
  const { context, namespace, name } =
    "deployed" in origin ? origin.deployed : { ...NOWHERE, name: origin.file };
  return JSON.stringify([tab, context, namespace, name]);
}

let keeping: Promise<unknown> = Promise.resolve();

/** One request at a time, with the latest state. If the server has gone, every other call says so. */
export function keepWork(): void {
  const unsent = new Map<string, Design>();
  const send = (key: string) => {
    const state = unsent.get(key)!;
    unsent.delete(key);
    return call("keep_work", { key, work: Object.fromEntries(KEPT.map((field) => [field, state[field]])) });
  };
  useStore.subscribe((now, before) => {
    const key = keyOf(originOf(now.home));
    if (!key || KEPT.every((field) => now[field] === before[field])) return;
    if (!unsent.has(key)) keeping = keeping.then(() => send(key)).catch(() => {});
    unsent.set(key, now);
  });
}

/** Objects that name no namespace go where the source's first Application does. */
function fromFile(text: string, secrets: Design["secrets"], home: Home): Design {
  const opened = design(text || BLANK, secrets, home, NOWHERE);
  const namespace = drawable(opened.manifest)[0]?.namespace || NOWHERE.namespace;
  return { ...opened, target: { context: "", namespace } };
}

function fromCluster(deployed: Deployed, opened: Opened): Design {
  const { context, namespace } = deployed;
  return {
    ...design(opened.text, opened.secrets, { kind: "cluster", deployed }, { context, namespace }),
    analysis: { ...NO_ANALYSIS, ...opened.drawing },
    seen: { [context]: opened.versions },
    opened: { ...opened, time: Date.now() },
  };
}

async function read(origin: Origin): Promise<Design> {
  if ("deployed" in origin)
    return fromCluster(origin.deployed, await call("open_application", origin.deployed));
  if ("draft" in origin) throw new Error("This drawing was not saved, and `gridwire ui` no longer has it.");
  const { text, secrets, ...form } = await call("open_file", origin);
  return fromFile(text, secrets, { kind: "file", ...origin, ...form });
}

async function resume(origin: Origin): Promise<Design> {
  const fresh = read(origin);
  fresh.catch(() => {});
  await keeping;
  const work = (await call("kept_work", { key: keyOf(origin) })) as Work | null;
  if (work && (isDirty(work) || "draft" in origin)) {
    const { text, kept, secrets } = work;
    const past = isDirty(work) ? [{ text: kept, secrets: secrets && carry(secrets, text, kept) }] : [];
    return { ...NOTHING, ...work, past, manifest: readManifest(text) };
  }
  return work && "file" in origin ? { ...(await fresh), seen: work.seen, target: work.target } : fresh;
}

let latest = 0;

function show(opened: Design, place: Partial<Place>): void {
  latest++;
  set({ ...opened, ...START, ...place, opening: undefined, notice: undefined });
}

/** Of two that are opened at once, the later is shown. */
export async function open(origin: Origin, place: Partial<Place>, target?: Target): Promise<void> {
  const turn = ++latest;
  set({
    opening: "deployed" in origin ? origin.deployed.name : "file" in origin ? origin.file : "the drawing",
  });
  try {
    const opened = await resume(origin);
    if (turn === latest) show({ ...opened, target: target ?? opened.target }, place);
  } finally {
    if (turn === latest) set({ opening: undefined });
  }
}

export const close = () => show(NOTHING, START);

export function showList(): void {
  const state = get();
  if (isDirty(state) && !confirm("Discard the changes that are neither saved nor deployed?")) return;
  if (isDirty(state)) set({ text: state.kept, secrets: null });
  close();
}

export function defaultTarget(): Target {
  const first = get().session?.contexts[0];
  return first ? { context: first.name, namespace: first.namespace } : NOWHERE;
}

export const openBlank = (target: Target) =>
  show(design(BLANK, [], { kind: "draft", id: crypto.randomUUID() }, target), { view: "canvas" });

export async function openUpload(file: File): Promise<void> {
  const reader = new FileReader();
  await new Promise((done) => ((reader.onloadend = done), reader.readAsDataURL(file)));
  const data = String(reader.result).split(",")[1] ?? "";
  const { text, secrets, encoding, hasBom } = await call("upload", { file: file.name, data });
  const home: Home = { kind: "draft", id: crypto.randomUUID(), file: file.name, encoding, hasBom };
  show(fromFile(text, secrets, home), { view: "canvas" });
}

/** Takes the text that the cluster has now, in place of the one that was opened from it. */
export function adopt(deployed: Deployed, opened: Opened): void {
  const { home, text, kept, seen, published, target } = get();
  if (!isSame(originOf(home), { deployed })) return;
  const fresh = fromCluster(deployed, opened);
  const isKnown = Object.entries(opened.versions).every(
    ([id, version]) => seen[deployed.context]?.[id] === version,
  );
  // Undo must not bring back an older text with the newer text's right to overwrite, so its history goes.
  const replaced =
    text === kept && (isKnown || opened.text === text) ? { opened: fresh.opened } : { ...fresh, target };
  set({ ...replaced, seen: { ...seen, ...fresh.seen }, published: [...new Set(published).add(opened.text)] });
}
