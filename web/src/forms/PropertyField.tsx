import { map, words } from "../manifest/data";
import { namesIn } from "../manifest/edits";
import type { Property } from "../types";
import type { Cursor } from "./cursor";
import { Choice, Field, TextInput, type Option } from "./inputs";
import { fromTyped, toTyped, type Kind } from "./scalars";

function sourceOf({ value, isSecret }: Cursor, declared?: Property): string {
  const { from, secretKeyRef, generate } = map(value);
  const hidden = value !== undefined && (isSecret || declared?.secret);
  if (from) return `from ${words(from)}`;
  return secretKeyRef ? "secret" : generate ? "generate" : hidden ? "hidden" : "value";
}

function valueFor(source: string): unknown {
  if (source.startsWith("from ")) return { from: source.slice("from ".length) };
  return source === "secret" ? { secretKeyRef: {} } : source === "generate" ? { generate: true } : undefined;
}

function helpFor({ description, min, max }: Property): string {
  const range = [min !== null && `At least ${min}.`, max !== null && `At most ${max}.`];
  return [description, ...range].filter(Boolean).join(" ");
}

/** Without `declared` it is one of the Application's own, which has no type and nothing above it. */
export function PropertyField({ cursor, declared }: { cursor: Cursor; declared?: Property }) {
  const name = String(cursor.path.at(-1));
  const source = sourceOf(cursor, declared);
  const isMandatory =
    declared && declared.default === null && declared.mandatory !== false && !declared.generate;
  // A secret is never typed here, where it would end up in Git.
  const plain = !declared?.secret ? "Value" : declared.generate ? "Default (generated)" : "Not set";
  const sources: Option[] = [
    ["value", plain],
    ...(declared ? namesIn(cursor.scope, "properties") : []).map((each): Option => [
      `from ${each}`,
      `From ${each}`,
    ]),
    ["secret", "Key of a Secret"],
    ...(!declared || declared.type === "string" ? [["generate", "Generated"] as const] : []),
    ...(source === "hidden" ? [["hidden", "Written in place (masked)"] as const] : []),
  ];
  const isTyped = source === "value" && !declared?.secret;
  const secret = cursor.entry("secretKeyRef");
  return (
    <Field
      label={isMandatory ? `${name} *` : name}
      help={declared && helpFor(declared)}
      faults={cursor.faults}
    >
      {isTyped && <Literal cursor={cursor} declared={declared} />}
      <Choice
        label={isTyped ? `Source of ${name}` : undefined}
        value={source}
        options={sources}
        onChoose={(chosen) => cursor.set(valueFor(chosen) ?? (declared ? undefined : ""))}
      />
      {source === "secret" &&
        ["name", "key"].map((part) => (
          <TextInput
            key={part}
            label={`Secret ${part} of ${name}`}
            placeholder={`Secret ${part}`}
            value={words(secret.field(part).value)}
            onCommit={(text) => secret.field(part).set(text.trim() || undefined)}
          />
        ))}
    </Field>
  );
}

function Literal({ cursor, declared }: { cursor: Cursor; declared?: Property }) {
  const fallback = words(declared?.default);
  const choices = declared?.type === "boolean" ? [true, false] : (declared?.values ?? []);
  if (choices.length) {
    return (
      <Choice
        value={words(cursor.value)}
        options={[
          ["", fallback ? `default (${fallback})` : "not set"],
          ...choices.map((each): Option => [words(each), words(each)]),
        ]}
        onChoose={(text) => cursor.set(choices.find((each) => words(each) === text))}
      />
    );
  }
  const kind: Kind = !declared ? "any" : ["integer", "number"].includes(declared.type) ? "number" : "string";
  return (
    <TextInput
      value={toTyped(cursor.value, kind)}
      placeholder={fallback}
      onCommit={(text) => cursor.set(fromTyped(text, kind) ?? (declared ? undefined : ""))}
    />
  );
}
