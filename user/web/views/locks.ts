/** Time spent spinning on locks, and the waits that were traced. */
import { fitName } from "../../view/flame/label.js";
import type { AsleepRow, Culprits, Locks, Named, Rate, SpinRow, WaitRow } from "../base/answers";
import { address } from "../base/api";
import { byId, el, titled, type Child } from "../base/dom";
import { count, duration, nanoseconds, percent, rate } from "../base/format";
import { narrow } from "../base/narrowing";
import { rangeQuery, type Scene } from "../base/scene";
import { SECOND } from "../base/span";
import { spentAs, type State } from "../base/state";
import { AnswerView } from "./answer_view";
import { culpritsText, functionLink, partiesOf, shareText, sharesText } from "./names";
import { numberColumn, table, textColumn, withBar, type Column } from "./table";
import type { View } from "./view";

const MOST_ROWS = 100;
const CODE_COLUMNS = 40;
const LOCK_WAIT = "lock-wait";

/** This tab shows samples and traced waits whatever the state says, so its links must choose. */
const amongSamples = (state: State): Partial<State> => {
  const filters = state.filters.filter(([key, value]) => key !== "event" || value !== LOCK_WAIT);
  return { ...spentAs({ ...state, filters }, "cpu"), idle: false };
};

const amongTracedWaits = (state: State): Partial<State> => ({
  ...amongSamples(state),
  filters: narrow(state.filters, ["event", LOCK_WAIT]),
});

const lines = (parts: Child[]): Child =>
  parts.length ? el("div", "lines", ...parts.map((part) => el("div", "", part))) : "–";

const whoColumn = <Row extends Culprits>(key: string): Column<Row> =>
  textColumn(key, "Who", culpritsText, (row) =>
    lines(partiesOf(row).map((party) => el("bdi", "", party))),
  );

function callerLink(caller: Named): HTMLElement {
  const link = functionLink({ symbol: caller.name, kind: "kernel" }, amongTracedWaits);
  link.append(` ${shareText(caller)}`);
  return link;
}

function userCode({ user_code: parts }: SpinRow): Child {
  const fitted = parts.map((part) => ({ ...part, name: fitName(part.name, "user", CODE_COLUMNS) }));
  return titled(sharesText(parts), el("bdi", "", sharesText(fitted)));
}

const WAIT_COLUMNS: Column<WaitRow>[] = [
  textColumn("lock", "Lock", (row) => row.name),
  textColumn("type", "Type", (row) => row.type),
  numberColumn("waited", "Waited", (row) => row.total_ns, nanoseconds),
  numberColumn("waits", "Waits", (row) => row.waits, count),
  numberColumn("p50", "Median", (row) => row.p50_ns, nanoseconds),
  numberColumn("p99", "99%", (row) => row.p99_ns, nanoseconds),
  numberColumn("longest", "Longest", (row) => row.max_ns, nanoseconds),
  textColumn(
    "callers",
    "Wanted by",
    (row) => sharesText(row.callers),
    (row) => lines(row.callers.map(callerLink)),
  ),
  whoColumn("waiters"),
];

const spinColumns = (unit: string): Column<SpinRow>[] => [
  textColumn(
    "wanter",
    "Wanted by",
    (row) => row.function,
    ({ function: symbol, function_kind: kind }) =>
      symbol && kind ? functionLink({ symbol, kind }, amongSamples) : "–",
  ),
  textColumn("kind", "Kind", (row) => row.kind),
  textColumn("likely", "Likely lock", (row) => row.likely_lock),
  numberColumn("rate", unit === "cores" ? "Cores" : unit, (row) => row.rate, rate),
  numberColumn(
    "share",
    "Share",
    (row) => row.share,
    (share) => withBar(percent(share), share),
  ),
  textColumn("through", "Through", (row) => sharesText(row.through)),
  textColumn("code", "User code", (row) => sharesText(row.user_code), userCode),
  whoColumn("who"),
];

const tile = (title: string, figure: Rate, unit: string): HTMLElement =>
  el(
    "div",
    "tile",
    el("span", "", title),
    el("strong", "", rate(figure.rate), el("small", "", ` ${unit}`)),
    el("span", "", `${percent(figure.share)} of all`),
  );

const untraceable = (kernels: string): HTMLElement =>
  el(
    "p",
    "hint",
    `${kernels} the lock tracepoints of Linux 5.19, so no wait can be traced there. ` +
      "The times above are estimated from samples, and a lock is inferred from its caller.",
  );

function waitsOf({ waits, traceable }: Locks): Child[] {
  const title = el("h2", "", "Traced waits");
  if (traceable === "none" && !waits) return [title, untraceable("The recorded kernel lacks")];
  const gap = traceable !== "all" && untraceable("Some of these kernels lack");
  if (!waits) {
    const how = [
      "None were traced. Record with ",
      el("code", "", "--locks"),
      " to time each wait.",
    ];
    return [title, el("p", "hint", ...how), gap];
  }
  const lost = waits.lost ? ` ${count(waits.lost)} waits were lost.` : "";
  return [
    title,
    el("p", "hint", `Traced for ${duration(waits.traced_seconds * SECOND)}.${lost}`),
    waits.rows.length > 0 && table(WAIT_COLUMNS, waits.rows, "-waited"),
    gap,
  ];
}

const ASLEEP_COLUMNS: Column<AsleepRow>[] = [
  textColumn(
    "sleeper",
    "Function",
    (row) => row.symbol,
    (row) => functionLink(row),
  ),
  textColumn("reason", "Reason", (row) => row.reason),
  numberColumn("asleep", "Time", (row) => row.total_ns, nanoseconds),
  numberColumn("threads", "Threads", (row) => row.threads, rate, "How many waited, on average"),
];

function asleepOf({ asleep }: Locks): Child[] {
  if (!asleep) return [];
  const none = el("p", "hint", "No thread was found asleep on a lock in this time.");
  return [
    el("h2", "", "Asleep on locks"),
    asleep.length ? table(ASLEEP_COLUMNS, asleep, "-asleep") : none,
  ];
}

function build(locks: Locks): Child[] {
  const { unit, rows } = locks;
  const tiles = [
    tile("Spinning", locks.spinning, unit),
    tile("In futex calls", locks.futex, unit),
    tile("With interrupts off", locks.interrupts_off, unit),
  ];
  const spinning = rows.length
    ? table(spinColumns(unit), rows, "-rate")
    : el("p", "hint", "No sample was on a lock in this time.");
  const sections = [el("div", "tiles", ...tiles), el("h2", "", "CPU time on locks"), spinning];
  return [el("div", "scroller", ...asleepOf(locks), ...sections, ...waitsOf(locks))];
}

export function locksView(scene: () => Scene): View {
  const view = new AnswerView<Locks>(byId("locks-slot"), "No samples here", build);
  return {
    render: () => view.load(address("api/locks", rangeQuery(scene()), { limit: MOST_ROWS })),
    rest: () => view.rest(),
  };
}
