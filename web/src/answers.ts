// Generated from gridwire.ui.answers by make generate.

export interface Answers {
  analyse: Analysis | Findings;
  deploy: {
    [k: string]: string;
  };
  download: string;
  open_application: Opened;
  open_file: File;
  plan: Plan;
  save_file: string;
  session: Session;
  upload: File;
  applications: Summary[];
  approve: string[];
  events: Event[];
  groups: {
    [k: string]: Group;
  };
  namespaces: string[];
  operation: OperationResult;
  power: string[];
  serial_log: string;
  status: Status | null;
  usage: Line[];
  watches: Samples;
}
export interface Analysis {
  faults: Fault[];
  notes: string[];
  isChecked: boolean;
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
export interface Fault {
  origin: string;
  path: string;
  message: string;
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
/**
 * All that can be said of text that is not YAML.
 */
export interface Findings {
  faults: Fault[];
  notes: string[];
}
export interface Opened {
  text: string;
  versions: {
    [k: string]: string;
  };
  managedBy: string | null;
}
export interface File {
  text: string;
  version: string;
  newline: string;
}
export interface Plan {
  applications: ApplicationPlan[];
  writes: PlannedWrite[];
  stale: string[];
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
  title: string;
  isNew: boolean;
  isUnseen: boolean;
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
export interface Summary {
  namespace: string;
  name: string;
  phase: string;
  tone: "good" | "busy" | "bad" | "off";
  ready: string;
  message: string;
  managedBy: string | null;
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
export interface OperationResult {
  exit_code: number;
  timed_out: boolean;
  output: string;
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
  awaitsApproval: boolean;
  instances: Instance[];
  endpoints: Endpoint[];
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
}
export interface Endpoint {
  name: string;
  address: string;
  protocol: string;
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
