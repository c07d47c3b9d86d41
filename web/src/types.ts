import type { Drawing, Fault, Summary } from "./answers";

export type * from "./answers";

export type Data = Record<string, unknown>;
export type Path = (string | number)[];
export type Tone = Summary["tone"];
export type Versions = Record<string, string>;

export interface Analysis extends Drawing {
  faults: Fault[];
  notes: string[];
  /** Whether the faults are those of the present text. */
  isChecked: boolean;
  /** Why it could not be checked. */
  problem?: string;
}

export interface Target {
  context: string;
  namespace: string;
}
export interface Deployed extends Target {
  name: string;
}

export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  maxLength?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  "x-kubernetes-int-or-string"?: boolean;
}
