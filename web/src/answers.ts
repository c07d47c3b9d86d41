// Generated from gridwire.ui.answers by make generate.

export interface Answers {
  analyse: Findings;
  deploy: {
    [k: string]: string;
  };
  download: string;
  keep_work: null;
  kept_work: {
    [k: string]: unknown;
  } | null;
  open_application: Opened;
  open_file: File;
  plan: Plan;
  save_file: string;
  session: Session;
  upload: File;
  affected: string[];
  approve: string[];
  plan_approval: Preview;
  power: string[];
  operation: Outcome;
  serial_log: Log;
  applications: Summary[];
  endpoints: Endpoint[];
  events: Event[];
  groups: {
    [k: string]: Group;
  };
  namespaces: string[];
  status: Status | null;
  usage: Line[];
  watches: Samples;
  compare: string[];
  plan_rollback: Preview;
  revisions: Entry[];
  roll_back: null;
  foresee_drain: Finding[];
  migrate: string;
  clone: string[];
  delete_snapshot: null;
  plan_restore: RestorePlan;
  restore: null;
  snapshots: Timeline;
  take_snapshot: Snapshot;
}
export interface Findings {
  faults: Fault[];
  notes: string[];
  secrets: [number, number][] | null;
  drawing: Drawing | null;
}
export interface Fault {
  origin: string;
  path: string;
  message: string;
  line: number | null;
  scope: string;
  user: string;
  about: string;
}
export interface Drawing {
  classes: {
    [k: string]: ClassInfo;
  };
  members: {
    [k: string]: {
      [k: string]: string;
    };
  };
  palette: PaletteEntry[];
  fits: {
    [k: string]: string[];
  };
}
export interface ClassInfo {
  description: string;
  id: string;
  kind: string;
  origin: string;
  name: string;
  version: string;
  terminals: {
    [k: string]: Terminal;
  };
  properties: {
    [k: string]: Property;
  };
  volumes: {
    [k: string]: Placeholder;
  };
  resources: {
    [k: string]: Range;
  };
  watches: {
    [k: string]: Described;
  };
  operations: {
    [k: string]: Described;
  };
  interior: {
    [k: string]: unknown;
  } | null;
}
export interface Terminal {
  description: string;
  direction: string;
  protocol: string;
  mandatory: boolean;
}
export interface Property {
  description: string;
  type: string;
  default: unknown;
  mandatory: boolean | null;
  min: number | null;
  max: number | null;
  values: unknown[];
  secret: boolean;
  generate: boolean;
}
export interface Placeholder {
  description: string;
  mandatory: boolean;
  mount: string | null;
}
export interface Range {
  min: string | number | null;
  default: string | number | null;
  max: string | number | null;
}
export interface Described {
  description: string;
}
export interface PaletteEntry {
  ref: string;
  id: string;
}
export interface Opened {
  text: string;
  secrets: [number, number][] | null;
  versions: {
    [k: string]: string;
  };
  managedBy: string | null;
  drawing: Drawing;
}
export interface File {
  text: string;
  secrets: [number, number][] | null;
  version: string;
  encoding: string;
  hasBom: boolean;
}
export interface Plan {
  applications: ApplicationPlan[];
  writes: PlannedWrite[];
  passedOver: string[];
  refusals: string[];
  stale: Stale[];
  managedBy: string | null;
  versions: {
    [k: string]: string;
  };
  difference: string[];
}
export interface ApplicationPlan {
  namespace: string;
  name: string;
  isNew: boolean;
  changes: Change[];
  notes: string[];
  faults: string[];
}
export interface Change {
  effect:
    | "create"
    | "update"
    | "start"
    | "stop"
    | "live"
    | "restart"
    | "delete"
    | "retain"
    | "outdated"
    | "missing";
  kind: string;
  name: string;
  reason: string;
}
export interface PlannedWrite {
  kind: string;
  namespace: string;
  name: string;
  isNew: boolean;
  isUnseen: boolean;
}
/**
 * An object that has changed in the cluster since the text last saw it.
 */
export interface Stale {
  id: string;
  title: string;
  isDeleted: boolean;
  edits: TheirEdit[] | null;
}
export interface TheirEdit {
  path: string[];
  value: unknown;
  isConflict: boolean;
}
export interface Session {
  contexts: Context[];
  problem: string | null;
  files: string[];
  watches: string[];
  schemas: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
}
export interface Context {
  name: string;
  namespace: string;
}
/**
 * What a request would come to. `basis` goes with the request, which is refused if it no longer holds.
 */
export interface Preview {
  applications: ApplicationPlan[];
  notes: string[];
  difference: string[];
  basis: string;
}
export interface Outcome {
  exitCode: number;
  timedOut: boolean;
  output: string;
  isCut: boolean;
}
export interface Log {
  text: string;
  note: string;
}
export interface Summary {
  namespace: string;
  name: string;
  phase: string;
  tone: "good" | "busy" | "bad" | "off";
  ready: string;
  message: string;
  managedBy: string | null;
}
export interface Endpoint {
  name: string;
  service: string;
  protocol: string;
  address: string;
  hosts: string[];
  ports: Port[];
}
export interface Port {
  number: number;
  protocol: string;
  node_port: number | null;
}
export interface Event {
  time: string;
  type: string;
  reason: string;
  message: string;
  count: number;
}
export interface Group {
  operations: {
    [k: string]: string;
  };
  slas: Sla[];
  isSealed: boolean;
}
export interface Sla {
  metric: string;
  low: number | null;
  high: number | null;
  handler: string;
}
export interface Status {
  namespace: string;
  name: string;
  phase: string;
  tone: "good" | "busy" | "bad" | "off";
  ready: string;
  message: string;
  managedBy: string | null;
  version: string;
  revision: string;
  activeRevision: number | null;
  mayApprove: boolean;
  isStoppedBySpec: boolean;
  instances: Instance[];
  volumes: Volume[];
  notes: string[];
}
export interface Instance {
  name: string;
  state: string;
  message: string;
  pending: string;
  roles: {
    [k: string]: string;
  };
  node: string;
  onDrain: string;
  migratable: boolean;
  notMigratable: string;
  migration: string;
}
export interface Volume {
  name: string;
  claim: string;
  state: string;
}
export interface Line {
  namespace: string;
  application: string;
  instance: string;
  running_minutes: number;
  cpu_core_hours: number;
  memory_gib_hours: number;
  storage_gib_hours: number;
  network_gib: number;
  cost: number | null;
}
export interface Samples {
  samples: Sample[];
  count: number;
}
export interface Sample {
  instance: string;
  metrics: {
    [k: string]: number;
  };
  problem: string;
}
export interface Entry {
  number: number;
  digest: string;
  created: string;
  is_active: boolean;
  instances: number;
  changes: string[];
}
export interface Finding {
  check: string;
  result: "ok" | "warning" | "unknown" | "failed";
  detail: string;
  fix: string;
}
export interface RestorePlan {
  title: string;
  isNew: boolean;
  changes: string[];
  volumes: string[];
  emptied: string[];
  retained: string[];
  instances: string[];
  notes: string[];
  basis: string;
}
export interface Timeline {
  snapshots: Snapshot[];
  mayUndo: boolean;
}
export interface Snapshot {
  name: string;
  uid: string;
  phase: string;
  time: string;
  revision: number | null;
  consistency: string | null;
  message: string;
}
