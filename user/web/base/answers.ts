/** The fields of the API's answers that the page reads. docs/api.md describes them all. */
import type { Owner } from "./state";

export const KINDS = [
  "user",
  "kernel",
  "inlined",
  "jit",
  "incomplete",
  "thread",
  "guest",
  "blocked",
  "idle",
] as const;

export type Kind = (typeof KINDS)[number];

export interface Warned {
  warnings: string[];
}

export interface Named {
  name: string;
  share: number | null;
}

export interface Func {
  symbol: string;
  kind: Kind;
  /** Its file. Without one, it stands for the functions of its name and kind in all files. */
  dso?: string;
}

export interface Change {
  base: number;
  new: number;
  change: number;
  beyond_noise: boolean;
}

export interface Flame extends Warned {
  unit: string;
  samples: number;
  weight: number;
  cut: boolean;
  matched?: { samples: number; share: number };
  recorded_seconds?: number;
  /** The change of the whole profile. Only a diff has it. */
  all?: Change;
  functions: Func[];
  frames: {
    function: number[];
    depth: number[];
    total: number[];
    self: number[];
    samples: number[];
    /** Only a graph of wall time has these two. */
    blocked?: number[];
    idle?: number[];
    ipc?: (number | null)[];
    base?: number[];
    new?: number[];
    beyond_noise?: number[];
  };
}

export interface Amount {
  samples: number;
  weight: number;
  share: number;
  interval: [number, number];
}

export interface ReportRow extends Func {
  depth?: number;
  state?: string;
  reason?: string | null;
  self: Amount;
  total: Amount;
  counters?: { ipc?: { value: number | null; mixed: boolean } };
}

export interface Report extends Warned {
  unit: string;
  rows: ReportRow[];
}

export interface DiffRow extends Func {
  dso: string;
  /** Whether the row also holds the function of this name in other files than `dso`. */
  other_dsos: boolean;
  self: Change;
  total: Change;
}

export interface Diff extends Warned {
  all: Change;
  unit: string;
  rows: DiffRow[];
}

/** The callers or the callees of a function, on both sides. */
export interface DiffCalls extends Warned {
  all: Change;
  unit: string;
  rows: (Func & { depth: number; total: Change })[];
}

export interface Program extends Named {
  /** The heaviest of its processes, and how many it had. Sums may lack both. */
  pid: number | null;
  count: number | null;
}

export interface Culprits {
  processes: Program[];
  pods: Named[];
  containers: Named[];
  vms: Named[];
  units: Named[];
}

export interface Rate {
  rate: number;
  share: number;
  samples: number;
}

export interface SpinRow extends Rate, Culprits {
  kind: string;
  function: string | null;
  function_kind: Kind | null;
  likely_lock: string | null;
  through: Named[];
  user_code: Named[];
}

export interface WaitRow extends Culprits {
  type: string;
  name: string | null;
  waits: number;
  total_ns: number;
  p50_ns: number;
  p99_ns: number;
  max_ns: number;
  callers: Named[];
}

export interface AsleepRow extends Func {
  reason: string;
  total_ns: number;
  threads: number;
}

export interface Locks extends Warned {
  unit: string;
  spinning: Rate;
  futex: Rate;
  interrupts_off: Rate;
  rows: SpinRow[];
  asleep: AsleepRow[] | null;
  waits: { traced_seconds: number; lost: number; rows: WaitRow[] } | null;
  /** On how many of the hosts the kernel can trace waits. */
  traceable: "all" | "some" | "none";
}

type Text = string | null;
type Figure = number | null;

export interface StatRow {
  host: string;
  namespace: Text;
  pod: Text;
  pod_uid: Text;
  container: Text;
  container_id: Text;
  vm: Text;
  unit: Text;
  cgroup: Text;
  estimated_percent: Figure;
  millicores?: Figure;
  request_millicores?: Figure;
  limit_millicores?: Figure;
  throttled_percent?: Figure;
  working_set_bytes?: Figure;
  pid?: number;
  comm?: Text;
  usr?: Figure;
  sys?: Figure;
  wait?: Figure;
  cpu_percent?: Figure;
  resident_bytes?: Figure;
  running_seconds?: number;
  blocked_seconds?: number;
  queued_seconds?: number;
  throttled_seconds?: Figure;
  uninterruptible_seconds?: number;
  asleep_seconds?: number;
  idle_seconds?: number;
}

export interface Stat extends Warned {
  by: Owner;
  rows: StatRow[];
}
