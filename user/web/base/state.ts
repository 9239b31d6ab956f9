/**
 * The page's state, and how it is written in the address. Everything that the page shows follows
 * from the state, so a link reproduces it.
 */
import type { Query } from "./api";
import type { Span } from "./span";

export const TABS = ["flame", "functions", "locks", "pods", "findings"] as const;
export const OWNERS = ["pod", "container", "vm", "cgroup", "process"] as const;
export const COLORS = ["kind", "ipc"] as const;
export const TIMES = ["cpu", "wait", "wall"] as const;
export const FILTERS = {
  comm: "Thread",
  pod: "Pod",
  namespace: "Namespace",
  workload: "Workload",
  container: "Container",
  vm: "Virtual machine",
  unit: "Unit",
  cgroup: "Cgroup",
  pid: "Process ID",
  tid: "Thread ID",
  cpu: "CPU",
  mode: "Mode",
  match: "Stack has",
  build: "Build ID",
  host: "Host",
  label: "Label",
  event: "Event",
};

export type Tab = (typeof TABS)[number];
export type Owner = (typeof OWNERS)[number];
export type Filter = keyof typeof FILTERS;

export interface State {
  /** The time that the timeline shows. */
  view: Span | null;
  /** The time that the user has selected on the timeline. */
  selection: Span | null;
  /** The time that the selection is compared with. */
  baseline: Span | null;
  filters: Query;
  /** Which of a thread's time counts, and whether that takes in all idle time. */
  time: (typeof TIMES)[number];
  idle: boolean;
  tab: Tab;
  /** Whose CPU use is listed. If it is empty, that follows from what the host has. */
  by: Owner | "";
  color: (typeof COLORS)[number];
  /** The frame that fills the flame graph, as a path from `Frames.pathOf`. */
  zoom: string;
  search: string;
  /** The ID of the one function that the flame graph marks, in place of a search. */
  find: string;
  /** The column that tables are sorted by. A minus before it means descending order. */
  sort: string;
  /** The ID of the function whose callers and callees are shown. A link may give only its name. */
  fn: string;
  reverse: boolean;
  live: boolean;
  utc: boolean;
  /** Whether to look for findings even though the view is long. */
  explain: boolean;
}

export const SPANS = {
  view: ["from", "to"],
  selection: ["since", "until"],
  baseline: ["base-since", "base-until"],
} as const;
const WORDS = ["time", "tab", "by", "color", "zoom", "search", "find", "sort", "fn"] as const;
const SWITCHES = ["idle", "reverse", "live", "utc", "explain"] as const;
const YEAR_2200 = 7258118400000;

/**
 * Reads the state from an address's fragment. An invalid value keeps its default, and adds a
 * message to `problems`.
 */
export function parseState(hash: string, problems: string[] = []): State {
  const given = new URLSearchParams(hash.slice(1));
  const text = (key: string): string => given.get(key) ?? "";
  const isOn = (key: string): boolean => given.has(key) && !/^(0|false)$/i.test(text(key));
  const time = (key: string): number => (/^\d+$/.test(text(key)) ? Number(text(key)) : NaN);

  function span([first, last]: readonly [string, string]): Span | null {
    const [since, until] = [time(first), time(last)];
    if (since >= 0 && since < until && until < YEAR_2200) return { since, until };
    if (given.has(first) || given.has(last))
      problems.push(`the link's "${first}" and "${last}" are not a range of time`);
    return null;
  }

  function oneOf<Word extends string>(key: string, words: readonly [Word, ...Word[]]): Word {
    const word = words.find((each) => each === text(key).toLowerCase());
    if (given.has(key) && !word)
      problems.push(`the link's "${key}" is none of ${words.join(", ")}`);
    return word ?? words[0];
  }

  return {
    view: span(SPANS.view),
    selection: span(SPANS.selection),
    baseline: span(SPANS.baseline),
    filters: [...given].filter(([key, value]) => Object.hasOwn(FILTERS, key) && value),
    time: oneOf("time", TIMES),
    idle: isOn("idle"),
    tab: oneOf("tab", TABS),
    by: given.has("by") ? oneOf("by", OWNERS) : "",
    color: oneOf("color", COLORS),
    zoom: text("zoom"),
    search: text("search"),
    find: text("find"),
    sort: text("sort"),
    fn: text("fn"),
    reverse: isOn("reverse"),
    live: isOn("live"),
    utc: isOn("utc"),
    explain: isOn("explain"),
  };
}

export function stateHash(state: State): string {
  const defaults = parseState("");
  const parameters = new URLSearchParams();
  for (const [name, [first, last]] of Object.entries(SPANS)) {
    const span = state[name as keyof typeof SPANS];
    if (!span) continue;
    parameters.set(first, String(span.since));
    parameters.set(last, String(span.until));
  }
  for (const [key, value] of state.filters) parameters.append(key, value);
  for (const key of WORDS) if (state[key] !== defaults[key]) parameters.set(key, state[key]);
  for (const key of SWITCHES) if (state[key]) parameters.set(key, "1");
  return `#${parameters.toString()}`;
}

/** What changes with the kind of time. A waiting thread is on no CPU and in no mode. */
export function spentAs(state: State, time: State["time"]): Partial<State> {
  const filters = state.filters.filter(
    ([key]) => time === "cpu" || (key !== "cpu" && key !== "mode"),
  );
  return { time, filters, sort: time === state.time ? state.sort : "" };
}
