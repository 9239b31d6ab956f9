/** The timeline's legend: each mode's colour, and its value under the pointer. */
import { el, fill } from "../base/dom";
import { rate } from "../base/format";
import type { Buckets, Fill } from "./buckets";
import { MODES } from "./chart";
import { classOf } from "./stretches";

export function showLegend(
  root: HTMLElement,
  buckets: Buckets,
  pointed: number | null,
  isReading: boolean,
): void {
  const entries = MODES.map((mode) => {
    const values = buckets.series.get(mode);
    const isKnown = pointed !== null && buckets.fill[pointed]?.kind === "recorded";
    const figure = isKnown && el("b", "", rate(values?.[pointed] ?? 0));
    return values && el("span", "entry", el("i", `swatch ${mode}`), mode, figure);
  });
  // While tiles arrive, an entry for those that are missing would only flicker.
  const gaps: Fill["kind"][] = isReading ? ["not recorded"] : ["not recorded", "not loaded"];
  const gapEntries = gaps
    .filter((gap) => buckets.fill.some(({ kind }) => kind === gap))
    .map((gap) => el("span", "entry", el("i", `swatch ${classOf(gap)}`), gap));
  fill(root, ...entries, ...gapEntries);
}
