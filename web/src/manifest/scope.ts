// An Application or an assembly, seen from the inside.
import type { Analysis, ClassInfo, Data, Fault, Target, Terminal } from "../types";
import { entries, faultsAt, isWithin, map, own, splitRef, valueAt, words } from "./data";
import type { Manifest, Resource } from "./manifest";

export interface Scope {
  id: string;
  kind: string;
  origin: string;
  /** The name of the outermost resource, or of the member that leads here. */
  title: string;
  spec: Data;
  /** Missing where it is not in this text, and so cannot be edited. */
  resource?: Resource;
  analysis: Analysis;
}

export const NO_ANALYSIS: Analysis = {
  isChecked: false,
  faults: [],
  notes: [],
  classes: {},
  members: {},
  palette: [],
  fits: {},
};

export const drawable = (manifest: Manifest) =>
  ["Application", "Assembly"].flatMap((kind) => manifest.resources.filter((each) => each.kind === kind));

export const idOf = (resource: Resource, target: Target) =>
  `${resource.namespace || target.namespace}/${resource.kind}/${resource.name}`;

/** The scope of `root`, then that of each member of the trail for as long as it leads into assemblies. */
export function scopesOf(
  manifest: Manifest,
  analysis: Analysis,
  target: Target,
  root: number,
  trail: string[],
) {
  const written = (resource: Resource, title: string): Scope => {
    const { kind, name, spec } = resource;
    return { id: idOf(resource, target), kind, origin: `${kind}/${name}`, title, spec, resource, analysis };
  };
  const first = drawable(manifest)[root] ?? drawable(manifest)[0];
  const scopes = first ? [written(first, first.name)] : [];
  for (const title of first ? trail : []) {
    const info = classOf(scopes.at(-1)!, title);
    if (!info?.interior) break;
    const resource = manifest.resources.find((each) => idOf(each, target) === info.id);
    const { id, kind, origin, interior, terminals, description } = info;
    const spec = { ...interior, terminals, description };
    scopes.push(resource ? written(resource, title) : { id, kind, origin, title, spec, analysis });
  }
  return scopes;
}

export function classOf({ analysis, id, spec }: Scope, member: string): ClassInfo | undefined {
  // A box that has just been dropped is drawn before the server has seen it.
  const ref = valueAt(spec, ["members", member, "class"]);
  const found = own(analysis.members[id], member) ?? analysis.palette.find((each) => each.ref === ref)?.id;
  return ref && found ? analysis.classes[found] : undefined;
}

export function boundaryOf(scope: Scope): [string, Terminal][] {
  return entries(scope.spec.terminals).map(([name, { direction, protocol }]) => [
    name,
    { direction: words(direction), protocol: words(protocol) || "any", mandatory: false, description: "" },
  ]);
}

/** Seen from the inside, an input of the boundary is a source and an output is a destination. */
export function terminalOf(scope: Scope, ref: string): Terminal | undefined {
  const [member, name] = splitRef(ref);
  if (member) return own(classOf(scope, member)?.terminals, name);
  const terminal = boundaryOf(scope).find(([each]) => each === name)?.[1];
  return terminal && { ...terminal, direction: terminal.direction === "input" ? "output" : "input" };
}

/** Why a wire cannot run from one terminal to another. Which protocols fit is the compiler's word. */
export function refusal(scope: Scope, from: string, to: string): string | undefined {
  const [source, destination] = [terminalOf(scope, from), terminalOf(scope, to)];
  if (source?.direction !== "output" || destination?.direction !== "input") {
    return "A wire runs from an output to an input";
  }
  if (!splitRef(from)[0] && !splitRef(to)[0]) return "An input of the assembly must lead to a member";
  if (own(scope.analysis.fits, source.protocol)?.includes(destination.protocol) === false) {
    return `Protocol mismatch: ${source.protocol} to ${destination.protocol}`;
  }
}

/** Those of the member, and those inside its class at any depth. */
export function faultsOfMember(scope: Scope, member: string): Fault[] {
  const { faults, classes, members } = scope.analysis;
  if (!faults.length) return [];
  const reached = new Set([classOf(scope, member)?.id ?? ""]);
  for (const id of reached) for (const inner of Object.values(members[id] ?? {})) reached.add(inner);
  const origins = [...reached].map((id) => classes[id]?.origin).filter((origin) => origin !== scope.origin);
  const ref = words(map(own(map(scope.spec.members), member)).class);
  const isInClass = ({ origin, path }: Fault) =>
    origins.includes(origin) ||
    origin === `ApplianceClass/${ref}` ||
    origin === `Assembly/${ref}` ||
    (origin === scope.origin && isWithin(path, `spec.classes.${ref}`));
  return [...faultsAt(faults, scope.origin, ["members", member]), ...faults.filter(isInClass)];
}
