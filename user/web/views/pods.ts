/** The table of CPU use, or of waits, by pod, container, virtual machine, cgroup or process. */
import type { Named, Stat, StatRow } from "../base/answers";
import { address } from "../base/api";
import { byId, choices, el, type Child } from "../base/dom";
import { bytes, count, duration, sentence } from "../base/format";
import { withoutEvent } from "../base/narrowing";
import { rangeQuery, type Scene } from "../base/scene";
import { Slot } from "../base/slot";
import { SECOND } from "../base/span";
import type { Owner } from "../base/state";
import { update } from "../base/store";
import { AnswerView } from "./answer_view";
import { ownerColumns } from "./owners";
import { numberColumn, table, withBar, type Column } from "./table";
import type { View } from "./view";

const LABELS: Record<Owner, string> = {
  pod: "Pods",
  container: "Containers",
  vm: "Virtual machines",
  cgroup: "Cgroups",
  process: "Processes",
};
/** The tab opens on the first of these that the host has, or else on its processes. */
const PREFERRED = ["pod", "container", "vm"] as const;

type Names = Record<(typeof PREFERRED)[number], Named[]>;

const millicores = (number: number): string => `${count(number)}m`;
const percentage = (number: number): string => `${number.toFixed(1)}%`;

function cpuColumn(
  rows: StatRow[],
  value: (row: StatRow) => number | null | undefined,
  format: (number: number) => string,
): Column<StatRow> {
  const most = rows.reduce((high, row) => Math.max(high, value(row) ?? 0), 0);
  const cell = (number: number, row: StatRow): Child =>
    withBar(format(number) + (row.estimated_percent ? "*" : ""), number / most);
  return numberColumn(
    "cpu",
    "CPU",
    value,
    cell,
    "* is estimated from samples, in part or in whole",
  );
}

const processColumns = (rows: StatRow[]): Column<StatRow>[] => [
  cpuColumn(rows, (row) => row.cpu_percent, percentage),
  numberColumn("usr", "User", (row) => row.usr, percentage),
  numberColumn("sys", "Kernel", (row) => row.sys, percentage),
  numberColumn("wait", "Waiting to run", (row) => row.wait, percentage),
  numberColumn("memory", "Resident", (row) => row.resident_bytes, bytes),
];

const cgroupColumns = (rows: StatRow[]): Column<StatRow>[] => [
  cpuColumn(rows, (row) => row.millicores, millicores),
  numberColumn("request", "Request", (row) => row.request_millicores, millicores),
  numberColumn("limit", "Limit", (row) => row.limit_millicores, millicores),
  numberColumn(
    "throttled",
    "Throttled",
    (row) => row.throttled_percent,
    (share) => withBar(percentage(share), share / 100, "more"),
    "The share of periods that were throttled",
  ),
  numberColumn("memory", "Working set", (row) => row.working_set_bytes, bytes),
];

const STATES = [
  "running",
  "blocked",
  "queued",
  "throttled",
  "uninterruptible",
  "asleep",
  "idle",
] as const;

const waitColumns = (first: StatRow): Column<StatRow>[] =>
  STATES.filter((state) => `${state}_seconds` in first).map((state) =>
    numberColumn(
      state,
      sentence(state),
      (row: StatRow) => row[`${state}_seconds`],
      (seconds) => (seconds ? duration(seconds * SECOND) : "0"),
    ),
  );

function build({ by, rows }: Stat): Child[] {
  const [figures, order] =
    rows[0]?.blocked_seconds !== undefined
      ? [waitColumns(rows[0]), "-blocked"]
      : [by === "process" ? processColumns(rows) : cgroupColumns(rows), "-cpu"];
  return [el("div", "scroller", table([...ownerColumns(by, rows), ...figures], rows, order))];
}

export function podsView(scene: () => Scene): View {
  const view = new AnswerView<Stat>(byId("pods-slot"), "None here", build);
  const showChoice = choices(byId("owners"), LABELS, (by) => update({ by }));
  let usual: Owner | undefined;
  const survey = new Slot<Names>(
    byId("pods-survey"),
    (names) => {
      usual = names ? (PREFERRED.find((owner) => names[owner].length) ?? "process") : undefined;
      render();
    },
    "No samples here",
  );

  function render(): void {
    const { state } = scene();
    // The kernel accounts for time, whichever event was sampled.
    const query = withoutEvent(rangeQuery(scene()));
    if (state.by) survey.rest();
    else survey.load(address("api/names", query));
    const by = state.by || usual;
    byId("pods-note").hidden = !state.filters.some(([key]) => key === "event");
    byId("pods-survey").hidden = Boolean(by);
    byId("pods-slot").hidden = !by;
    showChoice(by ?? null);
    if (by) view.load(address("api/stat", query, { by, limit: 0 }));
  }

  return {
    render,
    rest() {
      survey.rest();
      view.rest();
    },
  };
}
