// Edits that touch more than one place.
import type { Data, Path } from "../types";
import type { Draft } from "./draft";
import { entries, freshName, list, map, splitRef, valueAt, words } from "./data";
import type { Resource } from "./manifest";
import type { Scope } from "./scope";

type Inside = Pick<Scope, "spec">;

/** The fields in which a connection names an entry of a section. */
const WIRE_FIELDS: Record<string, string[]> = { terminals: ["from", "to"], networks: ["network"] };

export const connectionsOf = (scope: Inside) => list(scope.spec.connections).map(map);
export const namesIn = (scope: Inside, section: string) => Object.keys(map(scope.spec[section]));
export const boxNames = (scope: Scope) => [...namesIn(scope, "members"), ...namesIn(scope, "networks")];

export function nameForMember(scope: Scope, ref: string): string {
  const name = ref.replace(/.*\//, "").replace(/\W/g, "-");
  const former = entries(scope.spec.members).map(([, member]) => words(member.formerName));
  return freshName(/^[a-z]/i.test(name) ? name : `member-${name}`, [...boxNames(scope), ...former]);
}

/** A terminal has one wire, so a new one takes the place of the old. */
export function connect(draft: Draft, scope: Scope, from: string, destination: Data | undefined): void {
  const index = connectionsOf(scope).findIndex((each) => each.from === from);
  if (!destination) {
    if (index >= 0) draft.remove(["connections", index]);
  } else if (index < 0) {
    draft.push(["connections"], { from, ...destination });
  } else if (destination.to && connectionsOf(scope)[index]!.to) {
    draft.set(["connections", index, "to"], destination.to);
  } else {
    draft.set(["connections", index], { from, ...destination });
  }
}

/** Every place that names a member, and the rest of what is written there. */
export function mentionsOf(scope: Inside, member: string): { path: Path; rest: string }[] {
  const paths: Path[] = [
    ...connectionsOf(scope).flatMap((_, index) => ["from", "to"].map((end) => ["connections", index, end])),
    ...namesIn(scope, "expose").map((name) => ["expose", name, "to"]),
  ];
  const wired = paths.flatMap((path) => {
    const [owner, terminal] = splitRef(valueAt(scope.spec, path));
    return owner === member ? { path, rest: `.${terminal}` } : [];
  });
  const ordered = entries(scope.spec.members).flatMap(([name, other]) =>
    ["requires", "uses"].flatMap((field) =>
      list(other[field]).flatMap((each, index) =>
        each === member ? { path: ["members", name, field, index], rest: "" } : [],
      ),
    ),
  );
  return [...wired, ...ordered];
}

/** `mayHaveRun` members keep their volumes and generated passwords through formerName. */
export function renameMember(
  draft: Draft,
  scope: Scope,
  old: string,
  name: string,
  mayHaveRun: boolean,
): void {
  if (boxNames(scope).includes(name)) throw new Error(`There is already a member or network called ${name}.`);
  if (name.includes(".")) throw new Error("A member's name cannot hold a dot.");
  for (const { path, rest } of mentionsOf(scope, old)) draft.set(path, name + rest);
  const former = valueAt(scope.spec, ["members", old, "formerName"]);
  if (former === name) draft.remove(["members", old, "formerName"], 2);
  else if (!former && mayHaveRun) draft.set(["members", old, "formerName"], old);
  draft.rename(["members", old], name);
}

/** Removes the entries and whatever leads to them. Volumes stay: they may hold data. */
export function removeAll(draft: Draft, scope: Scope, paths: Path[]): void {
  const doomed = new Map<string, Path>();
  const add = (path: Path) => doomed.set(JSON.stringify(path), path);
  for (const path of paths) {
    const [section, name] = path;
    add(path);
    if (section === "members") {
      for (const each of mentionsOf(scope, words(name))) add(each.rest ? each.path.slice(0, 2) : each.path);
    }
    connectionsOf(scope).forEach((wire, index) => {
      if (WIRE_FIELDS[section!]?.some((field) => wire[field] === name)) add(["connections", index]);
    });
  }
  // Inner before outer and later before earlier, so that no removal moves another.
  const place = (path: Path) => Number(path.at(-1)) || 0;
  for (const path of [...doomed.values()].sort((a, b) => b.length - a.length || place(b) - place(a))) {
    draft.remove(path, path.length > 2 ? 2 : 0);
  }
}

/** Of a Service, a network or a terminal of the boundary. */
export function renameEntry(draft: Draft, scope: Scope, section: string, old: string, name: string): void {
  connectionsOf(scope).forEach((wire, index) => {
    for (const field of WIRE_FIELDS[section] ?? [])
      if (wire[field] === old) draft.set(["connections", index, field], name);
  });
  draft.rename([section, old], name);
  if (section === "terminals") {
    for (const [user, member] of usersOf(draft)) {
      for (const { path, rest } of mentionsOf(user.resource, member)) {
        if (rest === `.${old}`) user.set(path, `${member}.${name}`);
      }
    }
  }
  for (const [client, path] of section === "expose" ? clientsOf(draft) : []) {
    if (valueAt(client.resource.spec, [...path, "expose"]) === old) client.set([...path, "expose"], name);
  }
}

/** What members call an assembly, and other Applications an Application. */
export const publicName = ({ spec, name }: Resource) => words(spec.name) || name;

/** Whatever in the same text uses the Application or assembly follows it. */
export function renameResource(draft: Draft, name: string): void {
  for (const [user, member] of usersOf(draft)) {
    const path = ["members", member, "class"];
    const ref = words(valueAt(user.resource.spec, path));
    user.set(
      path,
      ref.replace(/[^/@]+(?=@|$)/, () => name),
    );
  }
  for (const [client, path] of clientsOf(draft)) client.set([...path, "application"], name);
  (draft.resource.spec.name ? draft : draft.metadata()).set(["name"], name);
}

const mayBeSame = (one: string, other: string) => !one || !other || one === other;

/** The members, anywhere in the text, whose class is this assembly. */
function usersOf(draft: Draft): [Draft, string][] {
  const { kind, namespace, spec } = draft.resource;
  return (kind === "Assembly" ? draft.all() : []).flatMap((user) =>
    entries(user.resource.spec.members).flatMap(([member, given]): [Draft, string][] => {
      const [, catalog, name, version] = /^(?:(.*)\/)?(.*?)(?:@(.*))?$/s.exec(words(given.class))!;
      const isHere = catalog ? catalog === namespace : mayBeSame(user.resource.namespace, namespace);
      const isSingleton = !catalog && valueAt(user.resource.spec, ["classes", name!]);
      const isThis = name === publicName(draft.resource) && mayBeSame(version ?? "", words(spec.version));
      return isHere && isThis && !isSingleton ? [[user, member]] : [];
    }),
  );
}

/** The wires, anywhere in the text, that lead to a shared service of this Application. */
function clientsOf(draft: Draft): [Draft, Path][] {
  const { kind, name, namespace } = draft.resource;
  return (kind === "Application" ? draft.all() : []).flatMap((client) =>
    connectionsOf(client.resource).flatMap(({ service }, index): [Draft, Path][] => {
      const home = words(map(service).namespace) || client.resource.namespace;
      const isThis = map(service).application === name && mayBeSame(home, namespace);
      return isThis ? [[client, ["connections", index, "service"]]] : [];
    }),
  );
}
