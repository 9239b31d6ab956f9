/** The timeline's legend: each mode's colour, and its value under the pointer. */
import { el, fill } from "../base/dom";
import { rate } from "../base/format";
import { Fill, type Buckets } from "./buckets";
import { MODES } from "./chart";

export function showLegend(root: HTMLElement, buckets: Buckets, pointed: number | null): void {
  const entries = MODES.map((mode) => {
    const values = buckets.series.get(mode);
    const isKnown = pointed !== null && buckets.fill[pointed] === Fill.Recorded;
    const figure = isKnown && el("b", "", rate(values?.[pointed] ?? 0));
    return values && el("span", "entry", el("i", `swatch ${mode}`), mode, figure);
  });
  const hasGaps = buckets.fill.includes(Fill.Unrecorded);
  fill(root, ...entries, hasGaps && el("span", "entry", el("i", "swatch gap"), "not recorded"));
}
