/** The panel that shows one function's callers and callees, or how they changed. */
import type { DiffCalls, Func, Report } from "../base/answers";
import { address } from "../base/api";
import { byId, el, onClick, titled, type Child } from "../base/dom";
import { percent, rate } from "../base/format";
import { globOf, parseId } from "../base/identity";
import { diffQuery, rangeQuery, type Scene } from "../base/scene";
import { update } from "../base/store";
import { AnswerView } from "./answer_view";
import { originOf, showName } from "./function_name";
import { functionLink } from "./names";
import { changeBar, withBar } from "./table";
import type { View } from "./view";

const LEAST_PERCENT = 0.01;
const MOST_ROWS_IN_A_DIFF = 2000;
const DEEPEST = 3;
/**
 * An indirect caller or callee is shown only if it has this share of the function's total. The
 * direct ones are always shown.
 */
const LEAST_SHARE_FURTHER_OUT = 0.05;
/** The title may have to shorten a longer name, so the panel also spells it out. */
const LONGEST_PLAIN_NAME = 24;

/** Functions of one name are told apart by their files. */
function linkAmong(all: Func[], func: Func): HTMLElement {
  const link = functionLink(func);
  if (all.some(({ symbol, dso }) => symbol === func.symbol && dso !== func.dso))
    link.append(el("bdi", "hint", func.dso));
  return link;
}

/** Lists the rows below the function. `meter` gets a row and the size of the function itself. */
function treeOf<Row extends Func & { depth?: number }>(
  rows: Row[],
  sizeOf: (row: Row) => number,
  meter: (row: Row, whole: number) => Child,
): Child {
  const whole = rows.reduce((sum, row) => sum + (row.depth ? 0 : sizeOf(row)), 0);
  const shown = rows.filter(
    (row) => row.depth === 1 || (row.depth && sizeOf(row) >= LEAST_SHARE_FURTHER_OUT * whole),
  );
  const items = shown.map((row) =>
    el("li", `depth-${row.depth}`, linkAmong(shown, row), meter(row, whole)),
  );
  return items.length ? el("ul", "calls", ...items) : el("p", "hint", "None");
}

const sharesOf = ({ rows }: Report): Child =>
  treeOf(
    rows,
    ({ total }) => total.share,
    ({ total }, whole) => withBar(percent(total.share), total.share / whole),
  );

const changesOf = ({ rows, unit }: DiffCalls): Child =>
  treeOf(
    rows,
    ({ total }) => total.base + total.new,
    ({ total }, whole) =>
      titled(
        `${rate(total.base)} → ${rate(total.new)} ${unit}`,
        el("span", "", changeBar(total, whole)),
      ),
  );

function callsAddress(scene: Scene, side: string): string {
  const { fn } = scene.state;
  const sides = diffQuery(scene);
  const options = { [side]: parseId(fn) ? fn : globOf(fn), levels: DEEPEST + 1 };
  return sides
    ? address("api/diff", sides, { ...options, limit: MOST_ROWS_IN_A_DIFF })
    : address("api/report", rangeQuery(scene), {
        ...options,
        "percent-limit": LEAST_PERCENT,
        "no-counters": true,
      });
}

function showTitle({ state }: Scene): void {
  const func = parseId(state.fn);
  const symbol = func?.symbol ?? state.fn;
  const origin = func ? originOf(func) : "every function of this name";
  showName(byId("calls-name"), func ?? { symbol, kind: "user" });
  byId("calls-origin").textContent = origin + (state.baseline ? " · change from the baseline" : "");
  byId("calls-whole").hidden = symbol.length <= LONGEST_PLAIN_NAME;
  byId("calls-whole-name").textContent = symbol;
}

export function callsPanel(scene: () => Scene): View {
  const build = (answer: Report | DiffCalls): Child[] => [
    "all" in answer ? changesOf(answer) : sharesOf(answer),
  ];
  const sides = ["callers", "callees"].map((side) => ({
    side,
    view: new AnswerView(byId(side), "Not sampled here", build, false),
  }));
  const rest = (): void => sides.forEach(({ view }) => view.rest());
  onClick("close-calls", () => update({ fn: "" }));
  onClick("find-function", () => {
    const { fn } = scene().state;
    const [find, search] = parseId(fn) ? [fn, ""] : ["", fn];
    update({ tab: "flame", find, search, zoom: "" });
  });

  return {
    rest,
    render() {
      byId("calls").hidden = !scene().state.fn;
      if (!scene().state.fn) return rest();
      showTitle(scene());
      for (const { side, view } of sides) view.load(callsAddress(scene(), side));
    },
  };
}
