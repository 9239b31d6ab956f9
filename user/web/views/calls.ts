/** The panel that shows one function's callers and callees. */
import type { Report } from "../base/answers";
import { address } from "../base/api";
import { byId, el, onClick, type Child } from "../base/dom";
import { percent } from "../base/format";
import { rangeQuery, type Scene } from "../base/scene";
import { update } from "../base/store";
import { AnswerView } from "./answer_view";
import { functionLink } from "./names";
import { withBar } from "./table";
import type { View } from "./view";

const LEAST_PERCENT = 0.01;
const DEEPEST = 3;
/**
 * An indirect caller or callee is shown only if it has this share of the function's total. The
 * direct ones are always shown.
 */
const LEAST_SHARE_FURTHER_OUT = 0.05;

function treeOf({ rows }: Report): Child[] {
  const whole = rows.reduce((sum, row) => sum + (row.depth ? 0 : row.total.share), 0);
  const items = rows
    .filter(
      ({ depth = 0, total }) =>
        depth === 1 || (depth > 1 && total.share >= LEAST_SHARE_FURTHER_OUT * whole),
    )
    .map((row) =>
      el(
        "li",
        `depth-${row.depth}`,
        functionLink(row),
        withBar(percent(row.total.share), row.total.share / whole),
      ),
    );
  return [items.length ? el("ul", "calls", ...items) : el("p", "hint", "None")];
}

export function callsPanel(scene: () => Scene): View {
  const sides = ["callers", "callees"].map((side) => ({
    side,
    view: new AnswerView<Report>(byId(side), "Not sampled here", treeOf, false),
  }));
  const rest = (): void => sides.forEach(({ view }) => view.rest());
  onClick("close-calls", () => update({ fn: "" }));
  onClick("find-function", () => update({ tab: "flame", search: scene().state.fn, zoom: "" }));

  return {
    rest,
    render() {
      const { fn } = scene().state;
      byId("calls").hidden = !fn;
      byId("calls-name").textContent = fn;
      if (!fn) return rest();
      // The server takes a glob, and `operator*` must not stand for all operators.
      const exactly = fn.replace(/[*?[\\]/g, "\\$&");
      const options = { "percent-limit": LEAST_PERCENT, levels: DEEPEST + 1, "no-counters": true };
      for (const { side, view } of sides)
        view.load(address("api/report", rangeQuery(scene()), { ...options, [side]: exactly }));
    },
  };
}
