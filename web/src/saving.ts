// The ways in which the text leaves the page.
import { create } from "zustand";
import { call } from "./api";
import { mergeTexts } from "./manifest/hunks";
import { readManifest } from "./manifest/manifest";
import { drawable } from "./manifest/scope";
import { keyOf, originOf } from "./opening";
import { fileName, notify, setText, useStore, type Home } from "./store";
import type { Versions } from "./types";

const { getState: get, setState: set } = useStore;
const publish = (text: string) => [...new Set(get().published).add(text)];
const isOpen = (home: Home) => keyOf(originOf(home)) === keyOf(originOf(get().home));

/** The lines that both the editor and someone else have changed, while the user decides. */
export const useFileConflict = create<{ lines?: number[] }>(() => ({}));

let saving: Promise<unknown> = Promise.resolve();

/** One at a time: a second save must start from the version that the first wrote. */
export function save(winner?: "mine" | "theirs"): Promise<void> {
  const turn = saving.then(() => saveFile(winner));
  saving = turn.catch(() => {});
  return turn;
}

async function saveFile(winner?: "mine" | "theirs"): Promise<void> {
  const { home } = get();
  if (home.kind !== "file") return download();
  const { file } = home;
  const onDisk = await call("open_file", { file });
  if (!isOpen(home)) return;
  const isMerged = onDisk.version !== home.version && Boolean(onDisk.text);
  if (isMerged) {
    const { kept, text } = get();
    const merge =
      winner === "theirs" ? mergeTexts(kept, onDisk.text, text) : mergeTexts(kept, text, onDisk.text);
    if (merge.conflicts.length && !winner) return useFileConflict.setState({ lines: merge.conflicts });
    setText(readManifest(merge.text));
    set({ home: { ...home, version: onDisk.version }, kept: onDisk.text });
  }
  const { text } = get();
  const version = await call("save_file", { file, text, version: onDisk.version });
  if (isOpen(home)) set({ home: { ...home, version }, kept: text, published: publish(text) });
  notify(
    isMerged ? `Saved ${file}, together with the changes that were made to it meanwhile` : `Saved ${file}`,
  );
}

export async function download(): Promise<void> {
  const { home, text, manifest } = get();
  const { encoding = "utf-8", hasBom = false } = home.kind === "cluster" ? {} : home;
  const data = atob(await call("download", { text, encoding, has_bom: hasBom }));
  const link = document.createElement("a");
  const bytes = Uint8Array.from(data, (each) => each.charCodeAt(0));
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/yaml" }));
  link.download = fileName(home) ?? `${drawable(manifest)[0]?.name ?? "application"}.yaml`;
  link.click();
  URL.revokeObjectURL(link.href);
  set({ published: publish(text), kept: home.kind === "draft" ? text : get().kept });
}

export function markDeployed(home: Home, context: string, text: string, versions: Versions): void {
  if (!isOpen(home)) return;
  const { seen, kept } = get();
  set({
    seen: { ...seen, [context]: { ...seen[context], ...versions } },
    published: publish(text),
    kept: home.kind === "file" ? kept : text,
  });
}
