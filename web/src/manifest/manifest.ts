// The text is the only state. It is read for drawing, and every edit makes a new text.
import {
  Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseAllDocuments,
  visit,
} from "yaml";
import type { Node, YAMLMap, YAMLSeq } from "yaml";
import type { Data, Path } from "../types";
import { list, map, valueAt, words } from "./data";
import { carryOver, styleOf } from "./formatting";

export const API_VERSION = "gridwire.io/v1alpha1";
/** Strings to this library that kubectl, which reads YAML 1.1, would take for something else. */
const MISREAD = /^(y|n|yes|no|on|off|[-+]?[\d_]+(\.[\d_]*)?|0b[01_]+)$/i;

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
  documents: Document[];
  resources: Resource[];
  isBroken: boolean;
}

const parse = (text: string): Document[] => [...parseAllDocuments(text, { merge: true })];
const dataOf = (document: Document): unknown => document.toJS({ maxAliasCount: 10_000 });

export function readManifest(text: string): Manifest {
  try {
    const documents = parse(text);
    const isBroken = documents.some((each) => each.errors.length);
    return { documents, resources: documents.flatMap(resourcesIn), isBroken };
  } catch {
    return { documents: [], resources: [], isBroken: true };
  }
}

function resourcesIn(source: Document, document: number): Resource[] {
  const root = map(dataOf(source));
  const prefixes = root.kind === "List" ? list(root.items).map((_, index) => ["items", index]) : [[]];
  return prefixes.flatMap((prefix) => {
    const { apiVersion, kind, metadata, spec } = map(valueAt(root, prefix));
    const [name, namespace] = [words(map(metadata).name), words(map(metadata).namespace)];
    return apiVersion === API_VERSION
      ? { document, prefix, kind: words(kind), name, namespace, spec: map(spec) }
      : [];
  });
}

/** Changes to one resource. Paths start at its spec. */
export class Draft {
  constructor(
    private documents: Document[],
    private document: Document,
    private prefix: Path,
  ) {}

  metadata = () => new Draft(this.documents, this.document, [...this.prefix.slice(0, -1), "metadata"]);

  /** Adds a resource after the others. */
  append(kind: string, metadata: Data, spec: Data): Draft {
    const document = new Document({ apiVersion: API_VERSION, kind });
    document.directives!.docStart = true;
    this.documents.push(document);
    const top = new Draft(this.documents, document, []);
    top.set(["metadata"], metadata);
    for (const [key, value] of Object.entries(spec)) top.set(["spec", key], value);
    return new Draft(this.documents, document, ["spec"]);
  }

  set(path: Path, value: unknown): void {
    const [parent, key] = this.parentOf(path);
    const [old, node] = [parent.get(key, true), this.node(value)];
    if (isNode(old)) inPlaceOf(old, node);
    else if (isCollection(node)) parent.flow = false;
    parent.set(isMap(parent) && !parent.has(key) ? this.node(key) : key, node);
  }

  push(path: Path, value: unknown): void {
    this.set([...path, this.parentOf([...path, 0])[0].items.length], value);
  }

  /** Also removes each collection that this empties, up to the first `floor` keys of the path. */
  remove(path: Path, floor = 0): void {
    const [parent, key] = this.parentOf(path);
    parent.delete(key);
    if (!parent.items.length && path.length - 1 > floor) this.remove(path.slice(0, -1), floor);
  }

  rename(path: Path, name: string): void {
    const pair = this.pairAt(path);
    if (isScalar(pair?.key)) pair.key = inPlaceOf(pair.key, this.node(name));
    else throw new Error(`${path.at(-1)} comes from a YAML merge key: rename it in the source.`);
  }

  /** Moves an entry or an item with its comments. */
  move(path: Path, to: Draft): void {
    const [parent, key] = this.parentOf(path);
    const [home] = to.parentOf(path);
    const item = isSeq(parent) ? parent.items[Number(key)] : this.pairAt(path);
    if (!item) throw new Error(`${key} comes from a YAML merge key: move it in the source.`);
    // A comment above the first item is held by its collection.
    if (parent.items[0] === item && parent.commentBefore) {
      home.commentBefore = [parent.commentBefore, home.commentBefore].filter(Boolean).join("\n");
      parent.commentBefore = null;
    }
    (home.items as unknown[]).unshift(item);
    this.remove(path);
  }

  private pairAt(path: Path) {
    const [parent, key] = this.parentOf(path);
    return isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === key)
      : undefined;
  }

  /** Makes what is missing on the way. What an alias or a merge key brings is copied, so its other users stay. */
  private parentOf(path: Path): [YAMLMap | YAMLSeq, string | number] {
    const keys = [...this.prefix, ...path];
    let parent = this.document.contents as YAMLMap | YAMLSeq;
    keys.slice(0, -1).forEach((key, depth) => {
      let child: unknown = parent.get(key, true);
      if (!isCollection(child)) {
        const isBorrowed = isAlias(child) || (isMap(parent) && parent.items.some(isMerge));
        const borrowed = isBorrowed && valueAt(dataOf(this.document), keys.slice(0, depth + 1));
        const empty = typeof keys[depth + 1] === "number" ? [] : {};
        const made = this.node(borrowed && typeof borrowed === "object" ? borrowed : empty) as
          YAMLMap | YAMLSeq;
        made.flow = parent.flow = false;
        made.commentBefore = isNode(child) ? child.comment : undefined;
        parent.set(isMap(parent) && !parent.has(key) ? this.node(key) : key, (child = made));
      }
      parent = child as YAMLMap | YAMLSeq;
    });
    return [parent, keys.at(-1)!];
  }

  private node(value: unknown): Node {
    const node = this.document.createNode(value, { flow: true, aliasDuplicateObjects: false });
    visit(node, {
      Scalar(_, scalar) {
        if (typeof scalar.value === "string" && MISREAD.test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
      },
    });
    return node;
  }
}

function inPlaceOf(old: Node, node: Node): Node {
  if (!isAlias(old) && !isAlias(node)) node.anchor = old.anchor;
  return Object.assign(node, {
    comment: old.comment,
    commentBefore: old.commentBefore,
    spaceBefore: old.spaceBefore,
  });
}

const isMerge = (pair: { key: unknown }) => isScalar(pair.key) && typeof pair.key.value === "symbol";

export function editText(text: string, resource: Resource, change: (draft: Draft) => void): string {
  const documents = parse(text);
  const style = styleOf(text);
  const print = () => documents.map((each) => each.toString(style)).join("");
  const before = print();
  change(new Draft(documents, documents[resource.document]!, [...resource.prefix, "spec"]));
  if (text.trimStart().startsWith("{")) {
    const items = documents.map((each) => map(dataOf(each))).flatMap((each) => each.items ?? each);
    return `${JSON.stringify(items.length > 1 ? { apiVersion: "v1", kind: "List", items } : items[0], null, 2)}\n`;
  }
  let after: string;
  try {
    after = print();
  } catch {
    throw new Error("That would part a YAML alias from its anchor: make this change in the source.");
  }
  const carried = carryOver(text, before, after);
  const meaning = ({ documents, isBroken }: Manifest) => isBroken || JSON.stringify(documents.map(dataOf));
  return carried === after || meaning(readManifest(carried)) === meaning(readManifest(after))
    ? carried
    : after;
}
