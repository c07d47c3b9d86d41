// The text may hold anything while it is being typed, so every read of it says what shape it expects.
import type { Data, Path } from "../types";

export const isMap = (value: unknown): value is Data =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const map = (value: unknown): Data => (isMap(value) ? value : {});
export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const words = (value: unknown): string =>
  value == null || typeof value === "object" ? "" : String(value);
export const entries = (value: unknown) =>
  Object.entries(map(value)).map(([name, each]) => [name, map(each)] as const);
export const isTrue = (value: unknown) => /^(true|yes|on)$/i.test(words(value));

/** A member may be called `constructor`. */
export const own = <Value>(record: Record<string, Value> | undefined, key: string): Value | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

export const valueAt = (root: unknown, path: Path): unknown =>
  path.reduce((value, key) => (typeof key === "number" ? list(value)[key] : own(map(value), key)), root) ??
  undefined;

/** A copy with the value at the path, or with undefined without it. */
export function withValue(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(root, [key]), rest, value);
  if (typeof key === "string") return { ...map(root), [key]: inner };
  return list(root).toSpliced(key, 1, ...(inner === undefined ? [] : [inner]));
}

/** As to the API server, a null field is no field. */
export function isSame(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((each, index) => isSame(each, other[index]));
  }
  if (!isMap(one) || !isMap(other)) return Object.is(one ?? null, other ?? null);
  return Object.keys({ ...one, ...other }).every((key) => isSame(own(one, key), own(other, key)));
}

/** MEMBER.TERMINAL, or with no member a terminal on the assembly's own boundary. */
export function splitRef(ref: unknown): [member: string, terminal: string] {
  const [first = "", second] = words(ref).split(".");
  return second === undefined ? ["", first] : [first, second];
}

export function freshName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}${number}`;
  return name;
}

/** As the compiler writes a fault's path. */
export const pathText = (path: Path) =>
  path
    .map((key, index) => (typeof key === "number" || /[./]/.test(key) ? `[${key}]` : index ? `.${key}` : key))
    .join("");

export const isWithin = (inner: string, outer: string) =>
  inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
