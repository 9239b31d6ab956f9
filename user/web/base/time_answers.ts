/** The fields that the page reads of the answers about time. docs/api.md describes them all. */
import type { Culprits, Warned } from "./answers";

export interface Times {
  since: string;
  until: string;
}

export interface Archive extends Times {
  /** The server's clock. */
  now: string;
  /** The time that a bundle holds before its own. */
  baseline: Times | null;
  growing: boolean;
  late_seconds: number;
  host: string;
  scope: string;
  slice_seconds: number;
  counters: string[];
  facts: { kernel?: string; cpus?: number } | null;
}

export interface Series {
  name: string;
  values: (number | null)[];
}

export interface Timeline extends Times {
  interval_seconds: number;
  unit: string;
  stretches: (Times & { slice_seconds: number; thinned_seconds: number })[];
  left_out: Times | null;
  steal: Series | null;
  series: Series[];
}

export interface Signal {
  title: string;
  subject: string | null;
  usual: number;
  unit: string;
}

export interface Finding extends Signal, Culprits, Times {
  host: string;
  level: number;
  function: string | null;
  path: string[];
  cause: string;
  service: string | null;
  ongoing: boolean;
  times: Times[];
  changes: { text: string }[];
  behind: { text: string } | null;
  measured: string[];
  inferred: string[];
  advice: string;
}

export interface Explanation extends Warned, Times {
  findings: Finding[];
  verdict: "clear" | "saturated" | "findings";
  checked: string;
  unlisted: number;
  /** It is there only if several hosts were read. */
  hosts?: { count: number; scanned: number };
  steady: Signal[];
  routine: Signal[];
  as_usual: Signal[];
}
