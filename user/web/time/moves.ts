/** How zooming, panning and selecting change the state. */
import { SLICES_IN_A_CLOSE_VIEW, around, sliceAt, viewLength, type Scene } from "../base/scene";
import { DAY, HOUR, MINUTE, clamp, lengthOf, placeIn, roundTo, shift } from "../base/span";
import type { Span } from "../base/span";
import type { State } from "../base/state";
import { stepFor } from "./buckets";

type Patch = Partial<State>;

/** Shifts a view as needed to keep some of the archive in sight. */
function keptNear(extent: Span, view: Span): Span {
  const length = lengthOf(view);
  const earliest = Math.max(extent.since - 0.9 * length, 0);
  const since = Math.round(clamp(view.since, earliest, extent.until - 0.1 * length));
  return { since, until: since + length };
}

/** Scales the view by `factor` around the time `fixed`. A live view keeps its end. */
export function zoomed(
  { view, extent, slice, state }: Scene,
  factor: number,
  fixed?: number,
): Patch {
  const { selection } = state;
  const middleOf = (span: Span): number => span.since + lengthOf(span) / 2;
  const pivot = clamp(fixed ?? middleOf(selection ?? view), view.since, view.until);
  const shortest = Math.min(SLICES_IN_A_CLOSE_VIEW * slice, lengthOf(view));
  const length = viewLength(Math.max(lengthOf(view) * factor, shortest));
  const since = pivot - placeIn(view, pivot) * length;
  return { view: keptNear(extent, { since, until: since + length }) };
}

export const panned = ({ view, extent }: Scene, share: number): Patch => ({
  view: keptNear(extent, shift(view, Math.round(share * lengthOf(view)))),
  live: false,
});

export const zoomedToSelection = ({ state, slice }: Scene): Patch =>
  state.selection ? { view: around(state.selection, slice), live: false } : {};

export const comparedWithBefore = ({ state, view }: Scene): Patch => {
  const selection = state.selection ?? view;
  return { selection, baseline: shift(selection, -lengthOf(selection)) };
};

export const cleared = ({ state }: Scene): Patch =>
  state.baseline ? { baseline: null } : { selection: null };

/**
 * Returns the step to which a range of this length snaps at that time. A long range gets round
 * ends, because the server has sums for those, and the pointer is no more precise than that anyway.
 */
function snapFor(scene: Scene, length: number, time: number): number {
  const step = stepFor(scene.view, sliceAt(scene, time));
  if (length >= DAY) return Math.max(step, HOUR);
  if (length >= 30 * MINUTE && step >= MINUTE) return Math.max(step, 10 * MINUTE);
  return length >= 10 * MINUTE ? Math.max(step, MINUTE) : step;
}

export function snapped(scene: Scene, one: number, other: number): Span {
  const [first, last] = [Math.min(one, other), Math.max(one, other)];
  const snapAt = (time: number): number => snapFor(scene, last - first, time);
  const since = roundTo(first, snapAt(first));
  return { since, until: Math.max(roundTo(last, snapAt(last)), since + snapAt(first)) };
}

export function movedBy(scene: Scene, span: Span, distance: number): Span {
  return shift(span, roundTo(distance, snapFor(scene, lengthOf(span), span.since + distance)));
}

/** Moves the selection, or only its end, by one step. If there is no selection, it makes one. */
export function nudged(scene: Scene, direction: number, onlyEnd: boolean): Patch {
  const { view, state } = scene;
  const length = lengthOf(view);
  if (!state.selection)
    return { selection: snapped(scene, view.since + 0.45 * length, view.since + 0.55 * length) };
  const { since, until } = state.selection;
  const snap = snapFor(scene, until - since, onlyEnd ? until : since);
  const step = direction * Math.max(roundTo(length / 50, snap), snap);
  if (onlyEnd) return { selection: { since, until: Math.max(until + step, since + snap) } };
  const selection = shift(state.selection, step);
  const isInSight = selection.since >= view.since && selection.until <= view.until;
  return isInSight ? { selection } : { selection, ...panned(scene, step / length) };
}
