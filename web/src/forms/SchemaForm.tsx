// Forms made from the schemas of the API, so that a new field of the model needs nothing here.
import { useState } from "react";
import { isTrue, list, map, own, words } from "../manifest/data";
import { notify } from "../store";
import type { Schema } from "../types";
import type { Cursor } from "./cursor";
import { Adder, Choice, Field, RemoveButton, Section, TextInput, type Option } from "./inputs";
import { fromTyped, toTyped, type Kind } from "./scalars";

const LONG_TEXT = 4096;
const ABBREVIATIONS = /\b(ssh|cpu|slas?|dhcp|uuid|macs?|cidr|url|http|pvc)\b/g;

interface Props {
  cursor: Cursor;
  schema: Schema;
  label: string;
  /** Values to offer, by the name of a field at any depth. */
  suggestions?: Record<string, string[]>;
}

export function titleOf(field: string): string {
  const spaced = field
    .replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)
    .replace(ABBREVIATIONS, (word) => word.toUpperCase().replace(/(?<=SLA|MAC)S/, "s"));
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

function kindOf(schema: Schema): Kind {
  if (schema["x-kubernetes-int-or-string"]) return "quantity";
  return schema.type === "string"
    ? "string"
    : schema.type === "integer" || schema.type === "number"
      ? "number"
      : "any";
}

const blankOf = (schema: Schema): unknown =>
  schema.type === "object"
    ? Object.fromEntries(
        (schema.required ?? []).flatMap((name) => {
          const first = schema.properties?.[name]?.enum?.[0];
          return first === undefined ? [] : [[name, first]];
        }),
      )
    : (schema.enum?.[0] ?? "");

export function SchemaFields(props: Omit<Props, "label"> & { only?: string[]; except?: string[] }) {
  const { cursor, schema, only, except = [], suggestions } = props;
  const names = (only ?? Object.keys(schema.properties ?? {})).filter((name) => !except.includes(name));
  return names.map((name) => (
    <SchemaField
      key={name}
      cursor={cursor.field(name)}
      schema={schema.properties![name]!}
      label={titleOf(name)}
      suggestions={suggestions}
    />
  ));
}

function SchemaField(props: Props) {
  const { cursor, schema, label } = props;
  if (!schema.properties && !schema.additionalProperties && !schema.items) return <Scalar {...props} />;
  return (
    <Section title={label} isOpen={cursor.value !== undefined} isFaulty={cursor.faults.length > 0}>
      <p className="help">{schema.description}</p>
      {schema.properties ? <SchemaFields {...props} /> : <Entries {...props} />}
    </Section>
  );
}

export function Scalar({
  cursor,
  schema,
  label,
  suggestions,
  placeholder,
}: Props & { placeholder?: string }) {
  const kind = kindOf(schema);
  const fallback = placeholder ?? words(schema.default);
  const choices = schema.type === "boolean" ? [true, false] : schema.enum;
  const unset: Option = ["", fallback ? `default (${fallback})` : "not set"];
  const { value } = cursor;
  return (
    <Field label={label} help={schema.description} faults={cursor.faults}>
      {cursor.isSecret ? (
        <span className="fact">A secret value, which is edited in the source</span>
      ) : choices ? (
        <Choice
          value={schema.type === "boolean" && value !== undefined ? String(isTrue(value)) : words(value)}
          options={[unset, ...choices.map((each): Option => [words(each), words(each)])]}
          onChoose={(text) => cursor.set(choices.find((each) => words(each) === text))}
        />
      ) : (
        <TextInput
          value={toTyped(value, kind)}
          placeholder={fallback}
          suggestions={own(suggestions, String(cursor.path.at(-1)))}
          isLong={(schema.maxLength ?? 0) > LONG_TEXT}
          onCommit={(text) => cursor.set(fromTyped(text, kind))}
        />
      )}
    </Field>
  );
}

export function addEntry(cursor: Cursor, name: string, value: unknown): void {
  if (cursor.field(name).value === undefined) cursor.field(name).set(value);
  else notify(`There is already one called ${name}.`, true);
}

/** The entries of a mapping or the items of a list. */
export function Entries({ cursor, schema, label, suggestions, blank }: Props & { blank?: unknown }) {
  const each = schema.items ?? schema.additionalProperties!;
  const keys = schema.items ? list(cursor.value).map((_, index) => index) : Object.keys(map(cursor.value));
  const what = label
    .replace(/ies$/, "y")
    .replace(/s$/, "")
    .replace(/^[A-Z][a-z]/, (start) => start.toLowerCase());
  const [atFirst] = useState<(string | number)[]>(keys);
  const added = blank ?? blankOf(each);
  return (
    <>
      {keys.map((key) => {
        const entry = cursor.entry(key);
        const title = typeof key === "number" ? `${what} ${key + 1}` : key;
        return (
          <div key={key} className="entry" role="group" aria-label={title}>
            {each.properties ? (
              <Section
                title={title}
                note={
                  entry.isSecret
                    ? "secret"
                    : Object.values(map(entry.value)).map(words).filter(Boolean).join(", ")
                }
                isOpen={!atFirst.includes(key)}
                isFaulty={entry.faults.length > 0}
              >
                <SchemaFields cursor={entry} schema={each} suggestions={suggestions} />
              </Section>
            ) : (
              <Scalar cursor={entry} schema={each} label={title} />
            )}
            <RemoveButton what={title} onRemove={() => (keys.length > 1 ? entry : cursor).set(undefined)} />
          </div>
        );
      })}
      {schema.items ? (
        <button onClick={() => cursor.entry(keys.length).set(added)}>Add {what}</button>
      ) : (
        <Adder what={what} onAdd={(name) => addEntry(cursor, name, added)} />
      )}
    </>
  );
}
