// What the server sends. Python's models are the authority; these name only what the page reads.

export type Data = Record<string, unknown>;
export type Path = (string | number)[];
export type Tone = "good" | "busy" | "bad" | "off";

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

export interface Session {
  contexts: { name: string; namespace: string }[];
  problem: string | null;
  files: string[];
  watches: string[];
  schemas: Record<string, Schema>;
}

export interface Fault {
  origin: string;
  path: string;
  message: string;
}

export interface Terminal {
  direction: string;
  protocol: string;
  mandatory?: boolean;
  description?: string;
}

export interface Property {
  type: string;
  default?: unknown;
  mandatory?: boolean;
  min?: number;
  max?: number;
  values: unknown[];
  secret: boolean;
  generate: boolean;
  description: string;
}

export interface ClassInfo {
  id: string;
  kind: string;
  origin: string;
  name: string;
  version: string;
  description: string;
  terminals: Record<string, Terminal>;
  properties: Record<string, Property>;
  volumes: Record<string, { mandatory: boolean; description: string; mount?: string }>;
  resources?: Record<string, { min?: string; default?: string; max?: string }>;
  watches: Record<string, { description: string }>;
  operations: Record<string, { description: string }>;
  interior?: Data;
}

export interface Analysis {
  /** False while only the classes have been looked up. */
  isChecked: boolean;
  faults: Fault[];
  notes: string[];
  classes: Record<string, ClassInfo>;
  /** For each Application and assembly, the class of each member. */
  members: Record<string, Record<string, string>>;
  palette: { ref: string; id: string }[];
  /** For each protocol, those that it may be wired to. */
  fits: Record<string, string[]>;
}

export type Versions = Record<string, string>;

export interface Opened {
  text: string;
  versions: Versions;
  managedBy: string | null;
}

export interface Plan {
  applications: {
    name: string;
    changes: { effect: string; kind: string; name: string; reason: string }[];
    notes: string[];
    faults: string[];
  }[];
  writes: { title: string; isNew: boolean; isUnseen: boolean }[];
  stale: string[];
  managedBy: string | null;
  versions: Versions;
  difference: string[];
}

export interface Summary {
  namespace: string;
  name: string;
  phase: string;
  tone: Tone;
  ready: string;
  message: string;
  managedBy: string | null;
}

export interface Instance {
  name: string;
  state: string;
  message?: string;
  pending?: string;
  roles?: Record<string, string>;
}

export interface Status extends Summary {
  version: string;
  revision?: string;
  instances?: Instance[];
  endpoints?: { name: string; address: string; protocol: string }[];
  volumes?: { name: string; claim: string; state: string }[];
  notes?: string[];
}

export interface Sla {
  metric: string;
  low: number | null;
  high: number | null;
  handler: string;
}

export interface Group {
  operations: Record<string, string>;
  slas: Sla[];
  isSealed: boolean;
}
