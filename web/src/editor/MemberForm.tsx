// The form of a member, made from its class.
import { Cursor } from "../forms/cursor";
import { Choice, Field, RemoveButton, Section, TextInput, type Option } from "../forms/inputs";
import { PropertyField } from "../forms/PropertyField";
import { Scalar, SchemaFields, titleOf } from "../forms/SchemaForm";
import { entries, freshName, map, own, valueAt, words } from "../manifest/data";
import { connect, connectionsOf, namesIn, renameMember } from "../manifest/edits";
import { readManifest } from "../manifest/manifest";
import {
  boundaryOf,
  classOf,
  faultsOfMember,
  faultsOfTerminal,
  refusal,
  type Scope,
} from "../manifest/scope";
import { edit, reselect, select, useStore } from "../store";
import type { ClassInfo, Data, Schema, Terminal } from "../types";

const OWN_SECTIONS = ["class", "replicas", "properties", "volumes", "resources", "scaling"];

interface Props {
  scope: Scope;
  name: string;
  schema: Schema;
}

function mayHaveRun({ resource }: Scope, member: string): boolean {
  const texts = useStore.getState().published;
  const before = texts
    .flatMap((text) => readManifest(text).resources)
    .filter(({ kind }) => kind === resource?.kind);
  return before.some(({ spec }) => valueAt(spec, ["members", member]));
}

export function MemberForm({ scope, name, schema }: Props) {
  const member = new Cursor(scope).field("members").entry(name);
  const info = classOf(scope, name);
  const builtInWatches = useStore((state) => state.session!.watches);
  const rename = (typed: string) => {
    const next = typed.trim();
    if (
      next &&
      next !== name &&
      edit(scope, (draft) => renameMember(draft, scope, name, next, mayHaveRun(scope, name)))
    ) {
      reselect(`members:${name}`, `members:${next}`);
    }
  };
  const suggestions = {
    class: scope.analysis.palette.map((each) => each.ref),
    metric: [...new Set([...builtInWatches, ...Object.keys(info?.watches ?? {})])],
    operation: Object.keys(info?.operations ?? {}),
  };
  const common = { cursor: member, schema, suggestions };
  return (
    <>
      {info?.description && <p className="about">{info.description}</p>}
      <Field label="Name">
        <TextInput value={name} onCommit={rename} />
      </Field>
      <div className="pair">
        <Scalar
          cursor={member.field("class")}
          schema={{ type: "string" }}
          label="Class"
          suggestions={suggestions}
        />
        <Scalar
          cursor={member.field("replicas")}
          schema={{ type: "integer" }}
          label="Replicas"
          placeholder={words(map(member.field("scaling").value).min ?? 1)}
        />
      </div>
      {info && <FromClass member={member} info={info} />}
      <SchemaFields {...common} only={["scaling"]} />
      <Section
        title="More"
        isOpen={false}
        isFaulty={Object.keys(schema.properties!).some(
          (field) => !OWN_SECTIONS.includes(field) && member.field(field).faults.length > 0,
        )}
      >
        <SchemaFields {...common} except={OWN_SECTIONS} />
      </Section>
    </>
  );
}

function FromClass({ member, info }: { member: Cursor; info: ClassInfo }) {
  const [properties, volumes] = [member.field("properties"), member.field("volumes")];
  const strays = (given: Cursor, declared: Data) =>
    Object.keys(map(given.value))
      .filter((name) => !own(declared, name))
      .map((name) => (
        <Field key={name} label={name} faults={given.field(name).faults}>
          <RemoveButton what={name} onRemove={() => given.field(name).set(undefined)} />
        </Field>
      ));
  const sections = {
    Properties: [
      ...Object.entries(info.properties).map(([name, declared]) => (
        <PropertyField key={name} cursor={properties.field(name)} declared={declared} />
      )),
      ...strays(properties, info.properties),
    ],
    Wires: Object.entries(info.terminals).map(([name, terminal]) => (
      <TerminalField
        key={name}
        scope={member.scope}
        terminal={terminal}
        name={name}
        member={String(member.path[1])}
      />
    )),
    Volumes: [
      ...Object.entries(info.volumes).map(([name, slot]) => (
        <SlotField key={name} cursor={volumes.field(name)} slot={slot} />
      )),
      ...strays(volumes, info.volumes),
    ],
    Resources: Object.entries(info.resources).map(([name, { min, max, default: fallback }]) => (
      <Scalar
        key={name}
        cursor={member.field("resources").field(name)}
        label={titleOf(name)}
        placeholder={words(fallback)}
        schema={{
          "x-kubernetes-int-or-string": true,
          description: [min && `At least ${min}.`, max && `At most ${max}.`].filter(Boolean).join(" "),
        }}
      />
    )),
  };
  return Object.entries(sections).map(
    ([title, fields]) =>
      fields.length > 0 && (
        <Section key={title} title={title}>
          {fields}
        </Section>
      ),
  );
}

function SlotField({ cursor, slot }: { cursor: Cursor; slot: ClassInfo["volumes"][string] }) {
  const { scope, path } = cursor;
  const [name, existing] = [String(path.at(-1)), namesIn(scope, "volumes")];
  const isApplication = scope.kind === "Application";
  const create = () => {
    const fresh = freshName(isApplication ? `${path[1]}-${name}` : name, existing);
    edit(scope, (draft) => {
      draft.set(["volumes", fresh], isApplication ? { size: "1Gi" } : { type: "placeholder" });
      draft.set(path, fresh);
    });
  };
  const size = new Cursor(scope).field("volumes").entry(words(cursor.value)).field("size");
  const options: Option[] = [["", "Empty"], ...existing.map((each): Option => [each, each])];
  const help = [slot.description, slot.mount && `Mounted at ${slot.mount}.`].filter(Boolean).join(" ");
  return (
    <Field
      label={slot.mandatory ? `${name} *` : name}
      help={help}
      faults={[...cursor.faults, ...size.faults]}
    >
      <Choice
        value={words(cursor.value)}
        options={options}
        onChoose={(volume) => cursor.set(volume || undefined)}
      />
      {size.value !== undefined && (
        <TextInput
          label={`Size of ${name}`}
          value={words(size.value)}
          onCommit={(text) => text && size.set(text.trim())}
        />
      )}
      <button onClick={create} aria-label={`New volume for ${name}`}>
        New
      </button>
    </Field>
  );
}

/** Wiring without a mouse. */
function TerminalField(props: { scope: Scope; member: string; name: string; terminal: Terminal }) {
  const { scope, member, name, terminal } = props;
  const from = `${member}.${name}`;
  const refs = [
    ...namesIn(scope, "members").flatMap((other) =>
      Object.keys(classOf(scope, other)?.terminals ?? {}).map((each) => `${other}.${each}`),
    ),
    ...boundaryOf(scope).map(([each]) => each),
  ];
  const destinations = new Map<string, Data>([
    ...refs.filter((to) => !refusal(scope, from, to)).map((to): [string, Data] => [to, { to }]),
    ...namesIn(scope, "networks").map((network): [string, Data] => [`Network ${network}`, { network }]),
  ]);
  if (terminal.direction === "output") {
    destinations.set("An outside host", { external: { protocol: terminal.protocol } });
    destinations.set("A shared service", { service: {} });
  }
  const wire = connectionsOf(scope).find((each) => each.from === from);
  const remote = wire?.external ? "An outside host" : wire?.service ? "A shared service" : "";
  const current = wire?.network ? `Network ${words(wire.network)}` : words(wire?.to) || remote;
  const clients = [
    ...connectionsOf(scope).flatMap((each) => (each.to === from ? words(each.from) : [])),
    ...entries(scope.spec.expose).flatMap(([exposed, { to }]) =>
      to === from ? `the Service ${exposed}` : [],
    ),
  ];
  const choose = (chosen: string) => {
    const destination = destinations.get(chosen);
    edit(scope, (draft) => connect(draft, scope, from, destination));
    if (destination?.external || destination?.service) {
      select(
        `connections:${wire ? connectionsOf(scope).findIndex((each) => each.from === from) : connectionsOf(scope).length}`,
      );
    }
  };
  const offer = () => {
    const section = scope.kind === "Application" ? "expose" : "terminals";
    const fresh = freshName(section === "expose" ? member : name, namesIn(scope, section));
    edit(scope, (draft) => {
      if (section === "expose") return draft.set([section, fresh], { to: from });
      draft.set([section, fresh], { direction: "input", protocol: terminal.protocol });
      draft.push(["connections"], { from: fresh, to: from });
    });
    select(`${section}:${fresh}`);
  };
  const label = `${name}${terminal.mandatory ? " *" : ""} (${terminal.protocol} ${terminal.direction})`;
  const options = [...destinations.keys()].map((each): Option => [each, each]);
  const faults = faultsOfTerminal(scope, member, name, faultsOfMember(scope, member));
  return (
    <Field label={label} help={terminal.description} faults={faults.map(({ message }) => message)}>
      {terminal.direction === "input" && (
        <span className="fact">{clients.length ? `From ${clients.join(", ")}` : "No clients"}</span>
      )}
      {terminal.direction === "input" && (
        <button onClick={offer} aria-label={`Expose ${name}`}>
          Expose
        </button>
      )}
      {options.length > 0 && (
        <Choice value={current} options={[["", "Not connected"], ...options]} onChoose={choose} />
      )}
    </Field>
  );
}
