import { refusal, terminalOf, type Scope } from "../manifest/scope";
import type { Data } from "../types";
import { pathOf } from "./graph";

export type End = [box: string | null | undefined, port: string | null | undefined];
export type Proposal = { from: string; destination: Data } | { refused: string };

function refOf([box, port]: End): string | undefined {
  const [section, key] = pathOf(box ?? "");
  return section === "members" ? `${key}.${port}` : section === "terminals" ? String(key) : undefined;
}

/** The connection that a drag between two ports means, in whichever direction it was made. */
export function propose(scope: Scope, ...ends: [End, End]): Proposal {
  const refs = ends.flatMap((end) => refOf(end) ?? []);
  const network = ends.map(([box]) => pathOf(box ?? "")).find(([section]) => section === "networks");
  if (network && refs[0]) return { from: refs[0], destination: { network: network[1] } };
  if (terminalOf(scope, refs[0] ?? "")?.direction === "input") refs.reverse();
  const [from = "", to = ""] = refs;
  const refused = refusal(scope, from, to);
  return refused ? { refused } : { from, destination: { to } };
}
