/** Shows the selection and the baseline, over the chart and in words under it. */
import { byId, onClick } from "../base/dom";
import { duration, spanText } from "../base/format";
import type { Scene } from "../base/scene";
import { lengthOf, overlap, placeIn, type Span } from "../base/span";
import { update } from "../base/store";
import { comparedWithBefore, zoomedToSelection } from "./moves";

export function placeOver(view: Span, span: Span | null, element: HTMLElement): void {
  const seen = span && overlap(view, span);
  element.hidden = !seen || lengthOf(seen) <= 0;
  if (!seen) return;
  element.style.left = `${100 * placeIn(view, seen.since)}%`;
  element.style.width = `${(100 * lengthOf(seen)) / lengthOf(view)}%`;
}

export function ranges(scene: () => Scene): () => void {
  const zoom = onClick("zoom-to-selection", () => update(zoomedToSelection(scene())));
  const compare = onClick("compare", () => update(comparedWithBefore(scene())));
  const swap = onClick("swap", () => {
    const { state, view } = scene();
    update({ selection: state.baseline, baseline: state.selection ?? view });
  });
  onClick("clear-selection", () => update({ selection: null, baseline: null }));
  onClick("clear-baseline", () => update({ baseline: null }));

  return () => {
    const { state, view } = scene();
    for (const key of ["selection", "baseline"] as const) {
      const span = state[key];
      placeOver(view, span, byId(`${key}-band`));
      byId(`${key}-chip`).hidden = !span;
      byId(`${key}-text`).textContent =
        span && `${spanText(span, state.utc)} (${duration(lengthOf(span))})`;
    }
    zoom.hidden = !state.selection;
    compare.hidden = !state.selection || Boolean(state.baseline);
    swap.hidden = !state.baseline;
    byId("range-hint").hidden = Boolean(state.baseline);
    byId("range-hint").textContent = state.selection
      ? "Drag a second range to compare. Click to start again."
      : "Drag over the chart to select a time. Scroll to zoom.";
  };
}
