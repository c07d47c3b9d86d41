// Between what is typed in a field and what is written in the manifest. Whether it is valid is the compiler's word.
import { parse, stringify } from "yaml";

/** "any" takes YAML, so that quotes make a string of what looks like a number. */
export type Kind = "string" | "number" | "quantity" | "any";

export function fromTyped(text: string, kind: Kind): unknown {
  if (kind === "string") return text || undefined;
  const trimmed = text.trim();
  if (!trimmed) return undefined;
  if (kind === "quantity") return /^\d{1,15}$/.test(trimmed) ? Number(trimmed) : trimmed;
  if (kind === "number") return Number.isFinite(Number(trimmed)) ? Number(trimmed) : trimmed;
  try {
    const value = parse(trimmed);
    return /^["'[{]/.test(trimmed) || String(value) === trimmed ? (value ?? undefined) : text;
  } catch {
    return text;
  }
}

export function toTyped(value: unknown, kind: Kind): string {
  if (value === undefined) return "";
  if (typeof value === "object") return stringify(value, { collectionStyle: "flow", lineWidth: 0 }).trim();
  const isMistakable = kind === "any" && typeof value === "string" && fromTyped(value, kind) !== value;
  return isMistakable ? JSON.stringify(value) : String(value);
}
