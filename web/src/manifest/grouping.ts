// Moves members into a new Assembly, whose boundary is whatever crossed the edge of the selection.
import type { Data } from "../types";
import { entries, freshName, list, map, own, splitRef, valueAt, words } from "./data";
import type { Draft } from "./draft";
import { boxNames, connectionsOf, namesIn } from "./edits";
import { classOf, terminalOf, type Scope } from "./scope";

export function group(outer: Draft, scope: Scope, chosen: string[], name: string): void {
  const members = entries(scope.spec.members).filter(([member]) => chosen.includes(member));
  check(scope, chosen, name);
  const namespace = scope.resource?.namespace;
  const inner = outer.append("Assembly", namespace ? { name, namespace } : { name }, { version: "1.0.0" });
  const user: Data = { class: name };
  const innerWires = cutWires(outer, inner, scope, chosen, name);
  handOnProperties(inner, scope, chosen, user);
  for (const [member, { volumes }] of members) {
    for (const volume of Object.values(map(volumes)).map(words)) {
      inner.set(["volumes", volume], { type: "placeholder" });
      user.volumes = { ...map(user.volumes), [volume]: volume };
    }
    hoistOrder(outer, scope, member, chosen, user);
  }
  for (const [other, spec] of entries(scope.spec.members).filter(([member]) => !chosen.includes(member))) {
    for (const field of ["requires", "uses"]) {
      const needed = list(spec[field]).map((each) => (chosen.includes(words(each)) ? name : each));
      if (needed.includes(name)) outer.set(["members", other, field], [...new Set(needed)]);
    }
  }
  const orders = members.map(([, spec]) => spec.startOrder).filter((order) => typeof order === "number");
  if (orders.length) user.startOrder = Math.min(...orders);

  // It goes in before the others leave, so that the mapping keeps its place.
  const heir = freshName(name, boxNames(scope));
  for (const [field, value] of Object.entries(user)) outer.set(["members", heir, field], value);
  outer.move(
    "members",
    members.map(([member]) => member),
    inner,
  );
  if (heir !== name) outer.rename(["members", heir], name);
  outer.move("connections", innerWires.moved, inner);
  for (const wire of innerWires.added) inner.push(["connections"], wire);
}

function check(scope: Scope, chosen: string[], name: string): void {
  if (boxNames(scope).includes(name) && !chosen.includes(name)) {
    throw new Error(`There is already a member or network called ${name}.`);
  }
  if (scope.analysis.palette.some((each) => each.ref === name) || namesIn(scope, "classes").includes(name)) {
    throw new Error(`There is already a class called ${name}.`);
  }
  for (const member of chosen) {
    if (!classOf(scope, member))
      throw new Error(`The class of ${member} is not known, so neither are its terminals.`);
    if (namesIn(scope, "classes").includes(words(valueAt(scope.spec, ["members", member, "class"])))) {
      throw new Error(`${member} is a singleton of this Application, which an assembly cannot use.`);
    }
  }
}

function cutWires(outer: Draft, inner: Draft, scope: Scope, chosen: string[], name: string) {
  const isChosen = (ref: unknown) => chosen.includes(splitRef(ref)[0]);
  const [moved, added] = [[] as number[], [] as Data[]];
  const terminals = new Map<string, string>();
  const standIn = (ref: string): string => {
    if (!terminals.has(ref)) {
      const terminal = terminalOf(scope, ref);
      if (!terminal || terminal.direction === "peer")
        throw new Error(`${ref} cannot cross an assembly's boundary.`);
      const { direction, protocol, mandatory } = terminal;
      const edge = freshName(splitRef(ref)[1], [...terminals.values()]);
      terminals.set(ref, edge);
      inner.set(["terminals", edge], { direction, protocol, ...(mandatory && { mandatory }) });
      added.push(direction === "input" ? { from: edge, to: ref } : { from: ref, to: edge });
    }
    return `${name}.${terminals.get(ref)}`;
  };
  for (const [exposed, { to, perReplica }] of entries(scope.spec.expose)) {
    if (!isChosen(to)) continue;
    if (perReplica) throw new Error(`${to} is exposed replica by replica, which an assembly would hide.`);
    outer.set(["expose", exposed, "to"], standIn(words(to)));
  }
  connectionsOf(scope).forEach((wire, index) => {
    if (isChosen(wire.from) && isChosen(wire.to)) return moved.push(index);
    if (isChosen(wire.to) && wire.replica !== undefined) {
      throw new Error(`${wire.from} is wired to one replica of ${wire.to}: group both members or neither.`);
    }
    if (wire.link && (isChosen(wire.from) || isChosen(wire.to))) {
      throw new Error(
        `The link from ${wire.from} to ${wire.to} configures its two ends: group both members or neither.`,
      );
    }
    for (const end of ["from", "to"]) {
      if (isChosen(wire[end])) outer.set(["connections", index, end], standIn(words(wire[end])));
    }
  });
  // Left open, a mandatory terminal could never be wired from outside.
  const mentioned = connectionsOf(scope).flatMap((wire) => [wire.from, wire.to]);
  for (const member of chosen) {
    for (const [terminal, { mandatory, direction }] of Object.entries(classOf(scope, member)!.terminals)) {
      const ref = `${member}.${terminal}`;
      if (mandatory && direction !== "peer" && !mentioned.includes(ref)) standIn(ref);
    }
  }
  return { moved, added };
}

/** Each {from: NAME} now names a property of the assembly, which takes it from the same place as before. */
function handOnProperties(inner: Draft, scope: Scope, chosen: string[], user: Data): void {
  const handOn = (values: unknown, member?: string) => {
    for (const [property, { from }] of entries(values)) {
      if (typeof from !== "string" || own(map(user.properties), from)) continue;
      const declared = member ? own(classOf(scope, member)?.properties, property) : undefined;
      const type = declared?.type ?? "string";
      inner.set(["properties", from], { type, ...(declared?.secret && { secret: true }), mandatory: false });
      user.properties = { ...map(user.properties), [from]: { from } };
    }
  };
  for (const [member, spec] of entries(scope.spec.members).filter(([each]) => chosen.includes(each))) {
    handOn(spec.properties, member);
    for (const policy of list(spec.policies)) handOn(map(policy).properties);
  }
  for (const { from, to, link } of connectionsOf(scope)) {
    if ([from, to].every((ref) => chosen.includes(splitRef(ref)[0]))) handOn(map(link).properties);
  }
}

/** A member can name only those beside it, so what it needed of the others passes to the assembly. */
function hoistOrder(outer: Draft, scope: Scope, member: string, chosen: string[], user: Data): void {
  for (const field of ["requires", "uses"]) {
    const path = ["members", member, field];
    const needed = list(valueAt(scope.spec, path)).map(words);
    const [inside, outside] = [true, false].map((side) =>
      needed.filter((each) => chosen.includes(each) === side),
    );
    if (!outside!.length) continue;
    user[field] = [...new Set([...list(user[field]), ...outside!])];
    if (inside!.length) outer.set(path, inside);
    else outer.remove(path, 2);
  }
}
