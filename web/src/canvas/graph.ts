// The boxes and wires of a scope. An id is SECTION:KEY, which is also its path in the spec.
import { entries, isTrue, map, splitRef, words } from "../manifest/data";
import { connectionsOf } from "../manifest/edits";
import {
  boundaryOf,
  classOf,
  faultsAt,
  faultsOfMember,
  faultsOfTerminal,
  type Scope,
} from "../manifest/scope";
import type { Data, Fault, Path, Terminal } from "../types";

export const HEAD_HEIGHT = 50;
export const ROW_HEIGHT = 22;
const FOOT_HEIGHT = 30;
const TAG_HEIGHT = 44;

export interface Port {
  id: string;
  label: string;
  protocol: string;
  side: "left" | "right";
  y: number;
  /** How a connection names it. A network's ports have none. */
  ref?: string;
  hint?: string;
  faults?: Fault[];
}

export interface Box {
  id: string;
  shape: "appliance" | "assembly" | "tag";
  title: string;
  subtitle: string;
  count?: string;
  width: number;
  height: number;
  ports: Port[];
  faults: Fault[];
}

export interface Wire {
  id: string;
  title: string;
  from: [box: string, port: string];
  to: [box: string, port: string];
  faults: Fault[];
}

export interface Graph {
  boxes: Box[];
  wires: Wire[];
}

export function pathOf(id: string): [section: string, key: string | number] {
  const [section = "", ...rest] = id.split(":");
  return [section, section === "connections" ? Number(rest[0]) : rest.join(":")];
}

/** Generous pixels a character, since the layout runs before any text is measured. */
const widthFor = (least: number, title: string, ...lines: string[]) =>
  Math.ceil(
    Math.min(300, Math.max(least, title.length * 9 + 26, ...lines.map((line) => line.length * 7.2 + 30))),
  );

export function graphOf(scope: Scope, hasFooters: boolean): Graph {
  const faults = (path: Path) => faultsAt(scope, path);
  const boxes = new Map<string, Box>();
  const wires: Wire[] = [];
  const tag = (id: string, title: string, subtitle: string, sides: Port["side"][], ref?: string) => {
    const ports = sides.map((side) => ({ id: side, label: "", protocol: "", side, y: TAG_HEIGHT / 2, ref }));
    const size = { width: widthFor(84, title, subtitle), height: TAG_HEIGHT };
    boxes.set(id, { id, shape: "tag", title, subtitle, ...size, ports, faults: faults(pathOf(id)) });
  };
  const find = (ref: unknown): [string, Port] | undefined => {
    const [member, terminal] = splitRef(ref);
    const box = boxes.get(member ? `members:${member}` : `terminals:${terminal}`);
    const port = box?.ports.find((each) => each.ref === ref);
    return box && port && [box.id, port];
  };
  const join = (id: string, title: string, from?: [string, Port], to?: [string, Port]) => {
    const found = faults(pathOf(id));
    if (from && to)
      wires.push({ id, title, from: [from[0], from[1].id], to: [to[0], to[1].id], faults: found });
    // With an end missing there is no wire to mark, so its fault goes on the box at the other.
    else boxes.get((from ?? to)?.[0] ?? "")?.faults.push(...(boxes.has(id) ? [] : found));
  };
  const sideOf = (id: string, side: Port["side"]): [string, Port] | undefined => {
    const port = boxes.get(id)?.ports.find((each) => each.side === side);
    return port && [id, port];
  };

  const wired = [
    ...connectionsOf(scope).flatMap(({ from, to }) => [[from, "output"] as const, [to, "input"] as const]),
    ...entries(scope.spec.expose).map(([, { to }]) => [to, "input"] as const),
  ];
  for (const [name, member] of entries(scope.spec.members)) {
    boxes.set(`members:${name}`, memberBox(scope, name, member, wired, hasFooters));
  }
  for (const [name, { direction, protocol }] of boundaryOf(scope)) {
    tag(
      `terminals:${name}`,
      name,
      `${protocol} ${direction}`,
      [direction === "input" ? "right" : "left"],
      name,
    );
  }
  for (const [name, { subnet }] of entries(scope.spec.networks)) {
    tag(`networks:${name}`, name, words(subnet) || "network", ["left", "right"]);
  }
  for (const [name, { to, type }] of entries(scope.spec.expose)) {
    const id = `expose:${name}`;
    tag(id, name, `${words(type) || "ClusterIP"} Service`, ["right"]);
    join(id, `${name} to ${words(to)}`, sideOf(id, "right"), find(to));
  }
  connectionsOf(scope).forEach(({ from, to, network, service, external }, index) => {
    const [id, source] = [`connections:${index}`, find(from)];
    const title = `${words(from)} to ${words(to ?? network ?? map(service).application ?? map(external).host)}`;
    if (network) {
      // Servers stand to the right of their network and clients to the left, as with any wire.
      const lan = `networks:${words(network)}`;
      if (source?.[1].side === "left") join(id, title, sideOf(lan, "right"), source);
      else join(id, title, source, sideOf(lan, "left"));
    } else if (service || external) {
      const { application, expose, host, port } = map(service ?? external);
      const name = service ? `${words(application)}.${words(expose)}` : `${words(host)}:${words(port)}`;
      tag(id, name, service ? "shared service" : "outside host", ["left"]);
      join(id, title, source, sideOf(id, "left"));
    } else {
      join(id, title, source, find(to));
    }
  });
  return { boxes: [...boxes.values()], wires };
}

function memberBox(
  scope: Scope,
  name: string,
  member: Data,
  wired: (readonly [ref: unknown, direction: string])[],
  hasFooter: boolean,
): Box {
  const info = classOf(scope, name);
  // A class that cannot be found still shows the terminals that its wires name.
  const terminals =
    info?.terminals ??
    Object.fromEntries(
      wired
        .filter(([ref]) => splitRef(ref)[0] === name)
        .map(([ref, direction]) => [
          splitRef(ref)[1],
          { direction, protocol: "", mandatory: false, description: "" },
        ]),
    );
  const faults = faultsOfMember(scope, name);
  const rows = { left: 0, right: 0 };
  const ports = Object.entries<Terminal>(terminals)
    .toSorted(([, a], [, b]) => Number(b.mandatory) - Number(a.mandatory))
    .map(([label, { direction, protocol, description }]): Port => {
      const side = direction === "input" ? "left" : "right";
      const y = HEAD_HEIGHT + ROW_HEIGHT * (rows[side]++ + 0.5);
      return {
        id: label,
        label,
        protocol,
        side,
        y,
        ref: `${name}.${label}`,
        hint: description,
        faults: faults.length ? faultsOfTerminal(scope, name, label, faults) : [],
      };
    });
  const longest = (side: string) =>
    Math.max(
      0,
      ...ports.filter((port) => port.side === side).map((port) => port.label.length + port.protocol.length),
    );
  const { min = 1, max = 1 } = map(member.scaling);
  const replicas =
    member.scaling && max !== min ? `${words(min)}–${words(max)}` : words(member.replicas ?? min);
  const count = isTrue(member.standby) ? "standby" : replicas === "1" ? undefined : `×${replicas}`;
  const subtitle = words(member.class);
  return {
    id: `members:${name}`,
    shape: info?.interior ? "assembly" : "appliance",
    title: name,
    subtitle,
    count,
    width: widthFor(
      164,
      count ? `${name}  ${count}` : name,
      subtitle,
      " ".repeat(longest("left") + longest("right") + 1),
    ),
    height: HEAD_HEIGHT + ROW_HEIGHT * Math.max(rows.left, rows.right) + 6 + (hasFooter ? FOOT_HEIGHT : 0),
    ports,
    faults,
  };
}
