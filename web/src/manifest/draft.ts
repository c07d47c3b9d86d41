// Edits by path. Each becomes a few splices of the text, which is then read again to see that it means no more than was asked.
import { diffArrays } from "diff";
import { isAlias, isCollection, isSeq } from "yaml";
import type { Data, Path } from "../types";
import { isMap, isSame, list, map, valueAt, withValue } from "./data";
import { API_VERSION, readManifest, type Manifest, type Resource } from "./manifest";
import { block, isFilled, json } from "./printing";
import { newlineAt, spliced, Splicer, type Collection, type Entry, type Splice } from "./splicing";

const EVERY_LEVEL = 99;

/** The collections that are written along a path, each with the entry that the path takes, if it has it. */
type Route = { parent: Collection; entry?: Entry }[];

export function editManifest(
  manifest: Manifest,
  resource: Resource,
  change: (draft: Draft) => void,
): Manifest {
  if (manifest.isBroken) throw new Error("Correct the source first: it is not valid YAML.");
  const { document, prefix } = resource;
  const index = manifest.resources.findIndex((each) =>
    isSame([each.document, each.prefix], [document, prefix]),
  );
  const file = { manifest };
  change(new Draft(file, index, ["spec"]));
  return file.manifest;
}

/** Changes to one resource. Paths start at its spec. */
export class Draft {
  constructor(
    private file: { manifest: Manifest },
    private index: number,
    private base: Path,
  ) {}

  get resource(): Resource {
    return this.file.manifest.resources[this.index]!;
  }

  metadata = () => new Draft(this.file, this.index, ["metadata"]);

  /** One for each resource of the text. */
  all = () => this.file.manifest.resources.map((_, index) => new Draft(this.file, index, ["spec"]));

  /** Adds a resource after the others. */
  append(kind: string, metadata: Data, spec: Data): Draft {
    const { text, documents, resources } = this.file.manifest;
    const [added, newline] = [
      { apiVersion: API_VERSION, kind, metadata, spec },
      newlineAt(text, text.length),
    ];
    const { document, prefix } = resources.at(-1)!;
    if (!this.isJson || documents.length > 1) {
      const step = this.stepOf(this.route(this.keys([""])).route);
      const lines = ["---", ...block(added, 2, step, false)[1], ""];
      this.file.manifest = readManifest(text + (text.endsWith("\n") ? "" : newline) + lines.join(newline));
    } else if (prefix.length) {
      this.write(["items", list(valueAt(this.file.manifest.data[document], ["items"])).length], added);
    } else {
      // JSON has no second document.
      const [from, to] = documents[0]!.contents!.range!;
      const second = json(added, "  ").replaceAll("\n", newline);
      const wrapping: Splice[] = [
        [from, from, '{"apiVersion": "v1", "kind": "List", "items": ['],
        [to, to, `, ${second}]}`],
      ];
      this.file.manifest = readManifest(spliced(text, wrapping));
    }
    return new Draft(this.file, resources.length, ["spec"]);
  }

  /** Of a mapping or a list that is already there, only the parts that differ are written. */
  set(path: Path, value: unknown): void {
    const old = this.value(path);
    if (isSame(old, value)) return;
    if (isMap(old) && isMap(value) && isFilled(old) && isFilled(value)) {
      for (const [key, each] of Object.entries(value)) this.set([...path, key], each);
      for (const key of Object.keys(old))
        if (!Object.hasOwn(value, key)) this.remove([...path, key], path.length);
    } else if (Array.isArray(old) && Array.isArray(value) && old.length && value.length) {
      this.setItems(path, old, value);
    } else {
      this.write(this.keys(path), value);
    }
  }

  push = (path: Path, value: unknown) => this.set([...path, list(this.value(path)).length], value);

  /** Also removes each collection that this empties, up to the first `floor` keys of the path. */
  remove(path: Path, floor = 0): void {
    if (this.value(path) === undefined) return;
    const [keys, above] = [this.keys(path), path.slice(0, -1)];
    const { splicer, route } = this.ownRoute(keys);
    const { parent, entry } = route.at(-1)!;
    if (!entry || parent.items.length > 1) {
      // What a merge key brings can only be overridden.
      const isRemoved = entry && this.tries(keys, undefined, splicer.remove(parent, entry));
      return isRemoved ? undefined : this.write(keys, null);
    }
    const holder = route.at(-2)!;
    if (above.length <= floor) this.write(keys.slice(0, -1), isSeq(parent) ? [] : {});
    // A key with nothing after it means the same as no key, and keeps its comments in their place.
    else if (splicer.hasOwnComments(holder.parent, holder.entry!)) this.write(keys.slice(0, -1), null);
    else this.remove(above, floor);
  }

  rename(path: Path, name: string): void {
    const [keys, old] = [this.keys(path), String(path.at(-1))];
    const { splicer, route } = this.ownRoute(keys);
    const { entry } = route.at(-1)!;
    if (!entry) throw new Error(`${old} comes from a YAML merge key: rename it in the source.`);
    const pairs = Object.entries(map(this.value(path.slice(0, -1))));
    const renamed = Object.fromEntries(pairs.map(([key, each]) => [key === old ? name : key, each]));
    if (!this.tries(keys.slice(0, -1), renamed, splicer.rename(entry, name))) throw refusal(keys);
  }

  /** Moves entries or items, with their comments, to the end of the same collection of another resource. */
  move(section: string, moved: (string | number)[], to: Draft): void {
    for (const key of moved) {
      const [value, count] = [this.value([section, key]), Object.keys(to.value([section]) ?? {}).length];
      const place = [section, typeof key === "number" ? count : key];
      const source = this.ownRoute(this.keys([section, key]));
      const { parent, entry } = source.route.at(-1)!;
      to.set(place, value);
      if (!entry || parent.flow) continue;
      // The author's own lines take the place of the printed ones, unless an alias in them is left behind.
      const { splicer, route } = to.route(to.keys(place));
      const home = route.at(-1)!;
      if (home.parent.flow) continue;
      const lines = source.splicer.linesOf(parent, entry);
      to.tries(to.keys(place), value, splicer.replaceLines(home.entry!, lines));
    }
    for (const key of moved.toReversed()) this.remove([section, key]);
  }

  private setItems(path: Path, old: unknown[], wanted: unknown[]): void {
    const changes = diffArrays(old, wanted, { comparator: isSame });
    // Items that have gone leave first, so that the others keep their comments.
    let [index, surplus] = [0, old.length];
    changes.forEach(({ added, removed, count }, nth) => {
      const replaced = removed && changes[nth + 1]?.added ? changes[nth + 1]!.count : 0;
      for (let left = removed ? count - replaced : 0; left > 0 && surplus > 1; left--, surplus--) {
        this.remove([...path, index + replaced], path.length);
      }
      if (!added) index += removed ? Math.min(count, replaced) : count;
    });
    wanted.forEach((each, at) => this.set([...path, at], each));
  }

  private write(keys: Path, value: unknown): void {
    const { splicer, route } = this.route(keys);
    let depth = route.length;
    let { parent, entry } = route.at(-1)!;
    if (!parent.items.length && route.length > 1 && !route.at(-2)!.parent.flow) {
      ({ parent, entry } = route[--depth - 1]!);
    }
    // What is missing on the way is made. What an alias or a merge key brings is copied, so its other users stay.
    const borrowed = valueAt(this.data, keys.slice(0, depth));
    const whole = withValue(borrowed, keys.slice(depth), value);
    const levels = depth < keys.length && isFilled(borrowed) ? EVERY_LEVEL : keys.length - depth;
    const isDone = [true, false].some((isLiteral) =>
      this.tries(
        keys,
        value,
        entry
          ? splicer.replace(parent, entry, whole, levels, isLiteral)
          : splicer.add(parent, keys[depth - 1]!, whole, levels, isLiteral),
      ),
    );
    if (!isDone) throw refusal(keys);
  }

  /** Takes the splices if the text then has `value` at the path, and is otherwise as it was. */
  private tries(keys: Path, value: unknown, splices: Splice[]): boolean {
    const { document } = this.resource;
    const before = this.file.manifest;
    const after = readManifest(spliced(before.text, splices));
    const expected = before.data.with(document, withValue(this.data, keys, value));
    // An edit at an anchor is meant for its aliases too.
    const anchored = this.route(keys).route.findIndex(({ entry }) => entry?.value?.anchor);
    const judged = anchored < 0 ? [] : [document, ...keys.slice(0, anchored + 1)];
    if (after.isBroken || !isSame(valueAt(after.data, judged), valueAt(expected, judged))) return false;
    this.file.manifest = after;
    return true;
  }

  private route(keys: Path): { splicer: Splicer; route: Route } {
    const { text, documents } = this.file.manifest;
    const reader = new Splicer(text, this.isJson, "");
    const route: Route = [];
    let node: unknown = documents[this.resource.document]!.contents;
    for (const key of keys) {
      if (!isCollection(node) || isSeq(node) !== (typeof key === "number")) break;
      const entry = reader.entries(node as Collection).find((each) => each.key === key);
      route.push({ parent: node as Collection, entry });
      node = entry?.value;
    }
    return { splicer: new Splicer(text, this.isJson, this.stepOf(route)), route };
  }

  /** The same, once the last collection on the way is written there and is not borrowed. */
  private ownRoute(keys: Path) {
    const { route } = this.route(keys);
    if (route.length < keys.length) {
      const { parent, entry } = route.at(-1)!;
      const copied = keys.slice(0, route.length);
      const [{ splicer }, value] = [this.route(copied), valueAt(this.data, copied)];
      const splices = isAlias(entry?.value)
        ? splicer.replace(parent, entry, value, EVERY_LEVEL, false)
        : splicer.add(parent, copied.at(-1)!, value, EVERY_LEVEL, false);
      if (!this.tries(copied, value, splices)) throw refusal(keys);
    }
    return this.route(keys);
  }

  /** The indentation of the deepest mapping on the way, beyond that of its key. */
  private stepOf(route: Route): string {
    const { text } = this.file.manifest;
    if (this.isJson) return /\n([ \t]+)/.exec(text)?.[1] ?? "  ";
    const reader = new Splicer(text, false, "");
    const steps = route.slice(1).flatMap(({ parent }, depth) => {
      if (parent.flow || isSeq(parent) || isSeq(route[depth]!.parent)) return [];
      return reader.column(reader.entries(parent)[0]!.start) - reader.column(route[depth]!.entry!.start);
    });
    return " ".repeat(steps.at(-1) ?? 2);
  }

  private keys = (path: Path): Path => [...this.resource.prefix, ...this.base, ...path];
  private value = (path: Path) => valueAt(this.data, this.keys(path));

  private get data(): unknown {
    return this.file.manifest.data[this.resource.document];
  }

  private get isJson(): boolean {
    const { text, documents } = this.file.manifest;
    const start = documents[this.resource.document]!.contents!.range![0];
    return /^\{\s*"/.test(text.slice(start, start + 200));
  }
}

const refusal = (keys: Path) =>
  new Error(
    `${keys.join(".")} cannot be changed without touching other text, such as a YAML alias: change it in the source.`,
  );
