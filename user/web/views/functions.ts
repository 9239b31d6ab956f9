/** The table of functions, or of their changes between two ranges. */
import type { Diff, DiffRow, Func, Report, ReportRow } from "../base/answers";
import { address } from "../base/api";
import { byId, el, titled, type Child } from "../base/dom";
import { count, percent, rate, weight } from "../base/format";
import { inAnyBuild, matcherOf } from "../base/identity";
import { diffQuery, rangeQuery, type Scene } from "../base/scene";
import { message } from "../base/slot";
import { current } from "../base/store";
import { AnswerView } from "./answer_view";
import { callsPanel } from "./calls";
import { functionLink } from "./names";
import { changeBar, numberColumn, table, textColumn, withBar, type Column } from "./table";
import type { View } from "./view";

/** When the table is sorted by weight and not searched, only this many rows are fetched. */
const HEAVIEST = 501;

const nameColumn = <Row extends Func>(identity: (row: Row) => Func): Column<Row> =>
  textColumn(
    "name",
    "Function",
    (row) => row.symbol,
    (row) => functionLink(identity(row)),
  );

const reasonOf = ({ state, reason }: ReportRow): string | undefined =>
  state === "idle" ? `idle: ${reason}` : (reason ?? state);

function reportColumns({ unit, rows }: Report): Column<ReportRow>[] {
  const largest = rows.reduce((most, row) => Math.max(most, row.self.share), 0);
  const self = (share: number, row: ReportRow): Child =>
    titled(
      `95% range: ${row.self.interval.map(percent).join(" to ")}`,
      withBar(percent(share), share / largest),
    );
  const ipcOf = (row: ReportRow): number | null | undefined => row.counters?.ipc?.value;
  const ipc = (value: number, row: ReportRow): string =>
    (row.counters?.ipc?.mixed ? "~" : "") + value.toFixed(2);
  const total = (share: number): Child => withBar(percent(share), share);
  const amount = (value: number): string => weight(value, unit);
  const amountTitle = unit === "nanoseconds" ? "Self time" : unit;
  const columns: Column<ReportRow>[] = [
    nameColumn<ReportRow>((row) => row),
    textColumn("object", "Shared object", (row) => row.dso),
    ...(rows.some((row) => row.state) ? [textColumn("reason", "Reason", reasonOf)] : []),
    numberColumn("self", "Self", (row) => row.self.share, self, "Samples that landed in it"),
    numberColumn("total", "Total", (row) => row.total.share, total, "With what it calls"),
    numberColumn("weight", amountTitle, (row) => row.self.weight, amount),
    numberColumn("samples", "Samples", (row) => row.self.samples, count),
  ];
  if (rows.some(ipcOf))
    columns.push(numberColumn("ipc", "IPC", ipcOf, ipc, "~ is mixed with other threads"));
  return columns;
}

function diffColumns({ unit, rows }: Diff): Column<DiffRow>[] {
  const changeColumn = (key: "self" | "total", title: string): Column<DiffRow> => {
    const sizeOf = (row: DiffRow): number => Math.abs(row[key].change);
    const largest = rows.reduce((most, row) => Math.max(most, sizeOf(row)), 0);
    return numberColumn(key, title, sizeOf, (_, row) => changeBar(row[key], largest));
  };
  return [
    nameColumn<DiffRow>(inAnyBuild),
    textColumn("object", "Shared object", (row) => row.dso + (row.other_dsos ? " and others" : "")),
    numberColumn("base", "Baseline", (row) => row.self.base, rate, `Self, in ${unit}`),
    numberColumn("new", "Selection", (row) => row.self.new, rate, `Self, in ${unit}`),
    changeColumn("self", `Self change, ${unit}`),
    changeColumn("total", "Total change"),
  ];
}

function found<Row extends Func>(columns: Column<Row>[], rows: Row[]): Child {
  const { search } = current();
  const kept = search ? rows.filter(matcherOf(search)) : rows;
  if (!kept.length)
    return message("No function here", search && `none has "${search}" in its name`);
  return el("div", "scroller", table(columns, kept, "-self"));
}

export function functionsView(scene: () => Scene): View {
  const calls = callsPanel(scene);
  const view = new AnswerView<Report | Diff>(
    byId("functions-slot"),
    "No samples here",
    (answer) => [
      "all" in answer
        ? found(diffColumns(answer), answer.rows)
        : found(reportColumns(answer), answer.rows),
    ],
  );

  return {
    render() {
      const { sort, search } = scene().state;
      const sides = diffQuery(scene());
      const limit = !search && ["", "-self", "-total"].includes(sort) ? HEAVIEST : 0;
      // By self time, a diff leaves out the functions that only call others.
      const options = { limit, children: sort === "-total" || !limit };
      view.load(
        sides
          ? address("api/diff", sides, { ...options, all: true })
          : address("api/report", rangeQuery(scene()), options),
      );
      calls.render();
    },
    rest() {
      view.rest();
      calls.rest();
    },
  };
}
