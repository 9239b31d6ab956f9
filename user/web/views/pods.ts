/** The table of CPU use, or of waits, by pod, container, virtual machine, cgroup or process. */
import type { Stat, StatRow } from "../base/answers";
import { address } from "../base/api";
import { button, byId, choices, el, titled, type Child } from "../base/dom";
import { bytes, count, duration, sentence } from "../base/format";
import { rangeQuery, type Scene } from "../base/scene";
import { SECOND } from "../base/span";
import type { Filter, Owner } from "../base/state";
import { addFilter, update } from "../base/store";
import { AnswerView } from "./answer_view";
import { numberColumn, table, textColumn, withBar, type Column } from "./table";
import type { View } from "./view";

type Text = string | null | undefined;

const LABELS: Record<Owner, string> = {
  pod: "Pods",
  container: "Containers",
  vm: "Virtual machines",
  cgroup: "Cgroups",
  process: "Processes",
};

const millicores = (number: number): string => `${count(number)}m`;
const percentage = (number: number): string => `${number.toFixed(1)}%`;

/** A click on the name shows the flame graph of that owner alone. */
function ownerColumn(
  title: string,
  name: (row: StatRow) => Text,
  filter: Filter,
  identity: (row: StatRow) => Text = name,
): Column<StatRow> {
  return textColumn("owner", title, name, (row) => {
    const show = (): void => addFilter(filter, identity(row) ?? "", { tab: "flame", zoom: "" });
    const label = el("bdi", "", name(row) ?? identity(row));
    return identity(row) ? titled("Show its flame graph", button(label, show, "link")) : "–";
  });
}

const NAMESPACE = textColumn<StatRow>("namespace", "Namespace", (row) => row.namespace);
const POD = textColumn<StatRow>("pod", "Pod", (row) => row.pod);
const podOf = (row: StatRow): Text => (row.pod ? `${row.namespace}/${row.pod}` : row.pod_uid);

const NAME_COLUMNS: Record<Owner, Column<StatRow>[]> = {
  pod: [ownerColumn("Pod", (row) => row.pod, "pod", podOf), NAMESPACE],
  container: [
    ownerColumn(
      "Container",
      (row) => row.container,
      "container",
      (row) => row.container_id,
    ),
    POD,
    NAMESPACE,
  ],
  vm: [ownerColumn("Virtual machine", (row) => row.vm, "vm")],
  cgroup: [
    ownerColumn("Cgroup", (row) => row.cgroup, "cgroup"),
    textColumn("unit", "Unit", (row) => row.unit),
  ],
  process: [
    ownerColumn(
      "Process",
      (row) => row.comm,
      "pid",
      (row) => row.pid?.toString(),
    ),
    numberColumn("pid", "PID", (row) => row.pid, String),
    POD,
  ],
};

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
  if (rows[0]?.blocked_seconds !== undefined)
    return [
      el(
        "div",
        "scroller",
        table([...NAME_COLUMNS[by], ...waitColumns(rows[0])], rows, "-blocked"),
      ),
    ];
  const figures = by === "process" ? processColumns(rows) : cgroupColumns(rows);
  return [el("div", "scroller", table([...NAME_COLUMNS[by], ...figures], rows, "-cpu"))];
}

export function podsView(scene: () => Scene): View {
  const view = new AnswerView<Stat>(byId("pods-slot"), "None here", build);
  const showChoice = choices(byId("owners"), LABELS, (by) => update({ by }));
  return {
    render() {
      const { by } = scene().state;
      showChoice(by);
      view.load(address("api/stat", rangeQuery(scene()), { by, limit: 0 }));
    },
    rest: () => view.rest(),
  };
}
