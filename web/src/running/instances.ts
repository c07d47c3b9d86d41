import type { Instance, Tone } from "../types";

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

export const isOn = ({ state }: Instance) => !["Stopped", "Standby", "Waiting", "Pending"].includes(state);
