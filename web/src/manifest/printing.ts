// How new values are written. What the author wrote is never printed again.
import { isMap } from "./data";

/** Text that means itself without quotes, in brackets too, to this page and to kubectl's YAML 1.1. */
const PLAIN = /^[\p{L}\d_/](?:[\p{L}\d_/.@+=()!?-]|:(?=[\w/])| (?=[\p{L}\d(]))*$/u;
const MISREAD =
  /^(y|n|yes|no|on|off|true|false|null|[\d_][\d_.:-]*(e[-+]?[\d_]+)?|0[box][\da-f_+-]+|\d{4}-.*)$/i;
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

export const isFilled = (value: unknown): value is object =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
export const json = (value: unknown, indent?: string) =>
  JSON.stringify(value, null, indent).replace(UNPRINTABLE, escaped);

/** `quote` is how the text that it replaces began. */
export function inline(value: unknown, quote = ""): string {
  if (Array.isArray(value)) return `[${value.map((each) => inline(each)).join(", ")}]`;
  if (isMap(value)) {
    const pairs = Object.entries(value).map(([key, each]) => `${inline(key)}: ${inline(each)}`);
    return `{${pairs.join(", ")}}`;
  }
  if (typeof value !== "string" || quote === '"') return json(value);
  if (quote === "'" && !/[\p{C}\u2028\u2029]/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return PLAIN.test(value) && !MISREAD.test(value) ? value : json(value);
}

/** What follows a colon or a dash, and the lines beneath it without their indent. */
export type Printed = [head: string, body: string[]];

/** The first `depth` levels get a line for each entry. With `isLiteral`, so does text of several lines. */
export function block(value: unknown, depth: number, step: string, isLiteral: boolean): Printed {
  if (
    isLiteral &&
    typeof value === "string" &&
    /^\S.*\n/.test(value) &&
    !/[^\P{C}\n]|[\u2028\u2029]/u.test(value)
  ) {
    return [value.endsWith("\n") ? "|" : "|-", value.replace(/\n$/, "").split("\n")];
  }
  if (depth <= 0 || !isFilled(value)) return [inline(value), []];
  const lines = Object.entries(value).flatMap(([key, each]) =>
    entry(Array.isArray(value) ? 0 : key, block(each, depth - 1, step, isLiteral), step),
  );
  return ["", lines];
}

export function entry(key: string | number, [head, body]: Printed, step: string): string[] {
  if (typeof key === "string") return [`${inline(key)}:${head && ` ${head}`}`, ...indented(body, step)];
  return head ? [`- ${head}`, ...indented(body, "  ")] : [`- ${body[0]}`, ...indented(body.slice(1), "  ")];
}

export const indented = (lines: string[], indent: string) => lines.map((line) => line && indent + line);
