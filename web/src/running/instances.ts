import type { Deployed, Group, Instance, Status, Tone } from "../types";

/** What the running view is narrowed to. */
export interface Focus {
  deployed: Deployed;
  status: Status;
  /** The member path, or "" for the application. */
  path: string;
  instances: Instance[];
  /** The name of the one of them that the user has picked, which may have gone since. */
  picked: string;
  /** That one, or else all of them. */
  chosen: Instance[];
  /** The chosen one, if it is alone. */
  instance?: Instance;
  group?: Group;
}

const TONES: Record<string, Tone> = {
  ...{ Ready: "good", Failed: "bad", Stopped: "off", Standby: "off" },
  ...{ RUNNING: "good", FAILED: "bad", TERMINATED: "off" },
};
const BY_URGENCY: Tone[] = ["bad", "busy", "good", "off"];

/** Of an instance or of a role. */
export const toneOf = (state: string): Tone => TONES[state] ?? "busy";

export const groupOf = (instance: string) => instance.replace(/\.\d+$/, "");

/** The instances behind each member path, through every copy of an assembly. "" has them all. */
export function byMember(instances: Instance[]): Map<string, Instance[]> {
  const index = new Map<string, Instance[]>();
  for (const instance of instances) {
    const members = instance.name.split(".").filter((part) => !/^\d+$/.test(part));
    for (let depth = 0; depth <= members.length; depth++) {
      const path = members.slice(0, depth).join(".");
      if (!index.get(path)?.push(instance)) index.set(path, [instance]);
    }
  }
  return index;
}

export function mostUrgent(instances: Instance[]): Instance | undefined {
  const urgency = (instance: Instance) => BY_URGENCY.indexOf(toneOf(instance.state));
  return instances.toSorted((a, b) => urgency(a) - urgency(b))[0];
}

/** Whether a text names one of the instances, or a member that holds one. */
export function mentions(text: string, instances: Instance[]): boolean {
  const names = new Set(instances.flatMap(({ name }) => [name, groupOf(name)]));
  return (text.match(/[\w-]+(\.[\w-]+)*/g) ?? []).some((word) => names.has(word));
}
