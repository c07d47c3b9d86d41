// The text is the only state. It is read for drawing, and every edit makes a new text.
import { isAlias, isMap, isNode, isSeq, type Document, type Node } from "yaml";
import type { Data, Path } from "../types";
import { list, map, valueAt, words } from "./data";
import { parseDocuments } from "./parsing";

export const API_VERSION = "gridwire.io/v1alpha1";

export interface Resource {
  document: number;
  /** Where it is in its document, which may be a List. */
  prefix: Path;
  kind: string;
  name: string;
  namespace: string;
  spec: Data;
}

export interface Manifest {
  text: string;
  documents: Document[];
  /** What each document means. */
  data: unknown[];
  /** Gridwire's objects and Secrets: what a deployment writes. */
  resources: Resource[];
  isBroken: boolean;
}

export function readManifest(text: string): Manifest {
  try {
    const documents = parseDocuments(text);
    const data = documents.map((each) => each.toJS({ maxAliasCount: 10_000 }) as unknown);
    const isBroken = documents.some((each) => each.errors.length);
    return { text, documents, data, resources: data.flatMap(resourcesIn), isBroken };
  } catch {
    return { text, documents: [], data: [], resources: [], isBroken: true };
  }
}

function resourcesIn(data: unknown, document: number): Resource[] {
  const root = map(data);
  const prefixes = root.kind === "List" ? list(root.items).map((_, index) => ["items", index]) : [[]];
  return prefixes.flatMap((prefix) => {
    const { apiVersion, kind, metadata, spec } = map(valueAt(root, prefix));
    const [name, namespace] = [words(map(metadata).name), words(map(metadata).namespace)];
    return apiVersion === API_VERSION || (apiVersion === "v1" && kind === "Secret")
      ? { document, prefix, kind: words(kind), name, namespace, spec: map(spec) }
      : [];
  });
}

/** Where a value of a resource's spec is written, through aliases and merge keys. */
export function nodeAt(
  { documents }: Manifest,
  { document, prefix }: Resource,
  path: Path,
): Node | undefined {
  const follow = (node: unknown) => (isAlias(node) ? node.resolve(documents[document]!) : node);
  const child = (node: unknown, key: string | number): unknown => {
    if (isSeq(node)) return follow(node.get(key, true));
    if (!isMap(node)) return undefined;
    const merged = follow(node.items.find((pair) => isMergeKey(pair.key))?.value);
    const lenders = isSeq(merged) ? merged.items.map(follow) : [merged];
    return follow(node.get(key, true)) ?? lenders.map((each) => child(each, key)).find(Boolean);
  };
  const found = [...prefix, "spec", ...path].reduce(child, documents[document]?.contents);
  return isNode(found) ? found : undefined;
}

const isMergeKey = (key: unknown) => typeof map(key).value === "symbol";
