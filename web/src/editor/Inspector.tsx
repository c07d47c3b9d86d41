// The form of whatever is selected, or with nothing selected that of the Application or assembly itself.
import { useState } from "react";
import { enter } from "../canvas/Canvas";
import { pathOf } from "../canvas/graph";
import { Cursor } from "../forms/cursor";
import { Adder, Field, RemoveButton, Section, TextInput } from "../forms/inputs";
import { PropertyField } from "../forms/PropertyField";
import { addEntry, Entries, SchemaFields } from "../forms/SchemaForm";
import { valueAt } from "../manifest/data";
import { namesIn, publicName, removeAll, renameEntry, renameResource } from "../manifest/edits";
import { group } from "../manifest/grouping";
import { classOf, type Scope } from "../manifest/scope";
import { edit, notify, reselect, select, useStore } from "../store";
import type { Schema } from "../types";
import { MemberForm } from "./MemberForm";

const HEADINGS: Record<string, string> = {
  members: "Member",
  connections: "Wire",
  expose: "Service",
  networks: "Network",
  terminals: "Terminal",
};

const existing = (scope: Scope, selection: string[]) =>
  selection.map(pathOf).filter((path) => valueAt(scope.spec, path) !== undefined);

export function removeSelection(scope: Scope): void {
  const paths = existing(scope, useStore.getState().selection);
  if (paths.length && edit(scope, (draft) => removeAll(draft, scope, paths))) select();
}

export function Inspector({ scopes }: { scopes: Scope[] }) {
  const scope = scopes.at(-1)!;
  const schema = useStore((state) => state.session!.schemas[scope.kind] as Schema);
  const paths = existing(
    scope,
    useStore((state) => state.selection),
  );
  const members = paths.flatMap(([section, key]) => (section === "members" ? String(key) : []));
  const [section, key] = paths.length === 1 ? paths[0]! : [];
  const info = section === "members" ? classOf(scope, String(key)) : undefined;
  const parent = section ? schema.properties![section]! : schema;
  const inner = parent.additionalProperties ?? parent.items ?? parent;
  return (
    <aside className="inspector" aria-label="Inspector">
      <div className="inspector-head">
        <h2>
          {paths.length > 1 ? `${paths.length} selected` : section ? HEADINGS[section] : scope.kind}
          {info && (
            <small>
              {" "}
              {info.name} {info.version}
            </small>
          )}
        </h2>
        {info?.interior && <button onClick={() => enter(scopes, String(key))}>Go inside</button>}
        {paths.length > 0 && scope.resource && <button onClick={() => removeSelection(scope)}>Remove</button>}
      </div>
      {!scope.resource ? (
        <p className="about">
          {info?.description ??
            `${scope.origin} is defined elsewhere. Set its properties on the member that uses it.`}
        </p>
      ) : (
        <div key={`${scopes.length} ${section} ${section === "members" ? info?.id : key}`}>
          {!paths.length && <WholeForm scope={scope} schema={schema} isOutermost={scopes.length === 1} />}
          {section === "members" && <MemberForm scope={scope} name={String(key)} schema={inner} />}
          {section && section !== "members" && (
            <EntryForm cursor={new Cursor(scope).field(section).entry(key!)} schema={inner} />
          )}
          {members.length > 0 && <GroupForm scope={scope} members={members} />}
        </div>
      )}
    </aside>
  );
}

function EntryForm({ cursor, schema }: { cursor: Cursor; schema: Schema }) {
  const { scope, path } = cursor;
  const [section, key] = path as [string, string | number];
  const rename = (typed: string) => {
    const name = typed.trim();
    if (namesIn(scope, section).includes(name)) notify(`There is already one called ${name}.`, true);
    else if (name && edit(scope, (draft) => renameEntry(draft, scope, section, String(key), name)))
      reselect(`${section}:${key}`, `${section}:${name}`);
  };
  // A wire has one kind of destination, and fields that go with that kind.
  const kind = ["network", "service", "external"].find((each) => cursor.field(each).value !== undefined);
  const wireFields = [
    "from",
    ...(kind === "network" ? [kind, "address"] : kind ? [kind] : ["to", "replica", "link"]),
  ];
  return (
    <>
      {typeof key === "string" && (
        <Field label="Name">
          <TextInput value={key} onCommit={rename} />
        </Field>
      )}
      <SchemaFields
        cursor={cursor}
        schema={schema}
        only={section === "connections" ? wireFields : undefined}
      />
    </>
  );
}

function WholeForm({ scope, schema, isOutermost }: { scope: Scope; schema: Schema; isOutermost: boolean }) {
  const whole = new Cursor(scope);
  const isApplication = scope.kind === "Application";
  const collection = (field: string, label: string, blank?: unknown) => (
    <Section title={label} isOpen={field !== "networks"}>
      <p className="help">{schema.properties![field]!.description}</p>
      <Entries cursor={whole.field(field)} schema={schema.properties![field]!} label={label} blank={blank} />
    </Section>
  );
  const drawn = ["members", "connections", "expose", "classes", "plugin"];
  const above = ["name", "description", "properties", "volumes", "networks", "terminals"];
  return (
    <>
      {isOutermost && (
        <Field label="Name">
          <TextInput
            value={publicName(scope.resource!)}
            onCommit={(name) => name.trim() && edit(scope, (draft) => renameResource(draft, name.trim()))}
          />
        </Field>
      )}
      <SchemaFields cursor={whole} schema={schema} only={["description"]} />
      {isApplication ? (
        <ApplicationProperties cursor={whole.field("properties")} />
      ) : (
        collection("properties", "Properties")
      )}
      {!isApplication && collection("terminals", "Terminals")}
      {collection("volumes", "Volumes", isApplication ? { size: "1Gi" } : undefined)}
      {collection("networks", "Networks")}
      <Section title="More" isOpen={false}>
        <SchemaFields cursor={whole} schema={schema} except={[...drawn, ...above]} />
      </Section>
    </>
  );
}

function ApplicationProperties({ cursor }: { cursor: Cursor }) {
  return (
    <Section title="Properties">
      <p className="help">Values that several members share, such as a generated password.</p>
      {namesIn(cursor.scope, "properties").map((name) => (
        <div key={name} className="entry">
          <PropertyField cursor={cursor.field(name)} />
          <RemoveButton what={name} onRemove={() => cursor.field(name).set(undefined)} />
        </div>
      ))}
      <Adder what="property" onAdd={(name) => addEntry(cursor, name, "")} />
    </Section>
  );
}

function GroupForm({ scope, members }: { scope: Scope; members: string[] }) {
  const [name, setName] = useState("");
  return (
    <Section key={members.length} title="Group into an assembly" isOpen={members.length > 1}>
      <p className="help">
        Moves {members.join(", ")} into a new Assembly. Their instances get new names, so if they already run
        they start afresh, with new class volumes and new generated passwords of their own.
      </p>
      <form
        className="controls adder"
        onSubmit={(event) => {
          event.preventDefault();
          if (edit(scope, (draft) => group(draft, scope, members, name))) select(`members:${name}`);
        }}
      >
        <input
          aria-label="Name of the assembly"
          placeholder="Name of the assembly"
          required
          pattern="[a-z]([a-z0-9\-]*[a-z0-9])?"
          title="Lower-case letters, digits and -"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <button>Group</button>
      </form>
    </Section>
  );
}
