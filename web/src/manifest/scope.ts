// An Application or an assembly, seen from the inside.
import type { Analysis, ClassInfo, Data, Fault, Path, Target, Terminal } from "../types";
import { entries, isWithin, list, map, own, pathText, splitRef, valueAt, words } from "./data";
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
  /** The members that lead here from the outermost resource, each followed by a dot. */
  prefix: string;
  /** Those of the analysis that hold for this use of it. */
  faults: Fault[];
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
  const first = drawable(manifest)[root] ?? drawable(manifest)[0];
  if (!first) return [];
  const scopeOf = (given: Omit<Scope, "analysis" | "faults">): Scope => {
    const holds = (fault: Fault) =>
      !fault.user ||
      (fault.scope === given.id && !given.prefix) ||
      (fault.user === idOf(first, target) &&
        (!rootMemberOf(fault, first.spec) || fault.about.startsWith(given.prefix)));
    const faults = analysis.faults.filter(holds);
    // A path that is not one from the outermost resource says nothing of who has the fault.
    return {
      ...given,
      analysis,
      faults: faults.map((each) =>
        each.user && !rootMemberOf(each, first.spec) ? { ...each, about: "" } : each,
      ),
    };
  };
  const written = (resource: Resource, title: string, prefix: string): Scope => {
    const { kind, name, spec } = resource;
    return scopeOf({
      id: idOf(resource, target),
      kind,
      origin: `${kind}/${name}`,
      title,
      spec,
      resource,
      prefix,
    });
  };
  const scopes = [written(first, first.name, "")];
  for (const title of trail) {
    const info = classOf(scopes.at(-1)!, title);
    if (!info?.interior) break;
    const resource = manifest.resources.find((each) => idOf(each, target) === info.id);
    const { id, kind, origin, interior, terminals, description } = info;
    const [spec, prefix] = [{ ...interior, terminals, description }, `${scopes.at(-1)!.prefix}${title}.`];
    scopes.push(
      resource ? written(resource, title, prefix) : scopeOf({ id, kind, origin, title, spec, prefix }),
    );
  }
  return scopes;
}

/** The one member of its user that a fault inside an assembly is about, if it names one. */
export function rootMemberOf({ about }: Fault, spec: Data): string | undefined {
  const [member = ""] = about.split(".");
  return own(map(spec.members), member) ? member : undefined;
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

export function faultsAt(scope: Scope, path: Path): Fault[] {
  const place = pathText(["spec", ...path]);
  const isHere = (fault: Fault) => (fault.scope ? fault.scope === scope.id : fault.origin === scope.origin);
  return scope.faults.filter((fault) => isHere(fault) && isWithin(fault.path, place));
}

/** Those of the member, and those inside its class at any depth that it has and its siblings may not. */
export function faultsOfMember(scope: Scope, member: string): Fault[] {
  const { classes, members } = scope.analysis;
  if (!scope.faults.length) return [];
  const reached = new Set([classOf(scope, member)?.id ?? ""]);
  for (const id of reached) for (const inner of Object.values(members[id] ?? {})) reached.add(inner);
  const origins = [...reached].map((id) => classes[id]?.origin).filter((origin) => origin !== scope.origin);
  const ref = words(map(own(map(scope.spec.members), member)).class);
  const isInClass = ({ origin, path }: Fault) =>
    origins.includes(origin) ||
    origin === `ApplianceClass/${ref}` ||
    origin === `Assembly/${ref}` ||
    (origin === scope.origin && isWithin(path, `spec.classes.${ref}`));
  const isItsOwn = ({ user, about }: Fault) => !user || !about || isWithin(about, scope.prefix + member);
  const inside = scope.faults.filter((fault) => isInClass(fault) && isItsOwn(fault));
  return [...faultsAt(scope, ["members", member]), ...inside];
}

/** Of a member's faults, those that name the terminal or, in an assembly, what stands behind it. */
export function faultsOfTerminal(scope: Scope, member: string, terminal: string, faults: Fault[]): Fault[] {
  const behind = list(classOf(scope, member)?.interior?.connections)
    .map(map)
    .flatMap(({ from, to }) => (to === terminal ? words(from) : from === terminal ? words(to) : []));
  const names = [terminal, ...behind].flatMap((each) => [
    `${member}.${each}`,
    `${scope.prefix}${member}.${each}`,
  ]);
  return faults.filter(({ about }) => names.includes(about));
}
