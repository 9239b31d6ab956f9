/**
 * A scene is the state with its defaults filled in from what the archive holds. Every component of
 * the page draws from the scene.
 */
import type { Archive } from "./answers";
import { sideQuery, spanQuery, type Query } from "./api";
import { DAY, HOUR, MINUTE, SECOND, clamp, contains, lengthOf, parseSpan, widenTo } from "./span";
import type { Span } from "./span";
import type { State } from "./state";

const LONGEST_VIEW = 400 * DAY;
const SLICES_IN_SHORTEST_VIEW = 10;

export interface Scene {
  readonly state: State;
  readonly archive: Archive;
  /** The time from the archive's first recorded moment to its last. */
  readonly extent: Span;
  /** The archive's time resolution, in milliseconds. */
  readonly slice: number;
  readonly view: Span;
  /** The time that the tabs describe: the selection, or without one the whole view. */
  readonly range: Span;
}

export const viewLength = (wanted: number, slice: number): number =>
  Math.round(clamp(wanted, SLICES_IN_SHORTEST_VIEW * slice, LONGEST_VIEW));

export function latest(extent: Span, length: number): Span {
  const { until } = widenTo(extent, SECOND);
  return { since: until - length, until };
}

function viewOf({ view, selection, live }: State, extent: Span, slice: number): Span {
  if (!view && selection && !live) return around(selection, slice);
  const wanted = view ? lengthOf(view) : Math.min(lengthOf(widenTo(extent, SECOND)), HOUR);
  const length = viewLength(wanted, slice);
  return view && !live ? { since: view.until - length, until: view.until } : latest(extent, length);
}

/** Returns a view that is centred on the span, and three times as long. */
export function around(span: Span, slice: number): Span {
  const length = viewLength(3 * lengthOf(span), slice);
  const since = Math.max(span.since - Math.round((length - lengthOf(span)) / 2), 0);
  return { since, until: since + length };
}

export function sceneOf(state: State, archive: Archive): Scene {
  const extent = parseSpan(archive);
  const finest = state.time === "cpu" ? 0 : state.idle ? MINUTE : SECOND;
  const slice = Math.max(Math.round(archive.slice_seconds * SECOND) || SECOND, finest);
  const view = viewOf(state, extent, slice);
  const { since, until } = state.selection ?? view;
  // A range is cut at the newest sample, so that its address changes, and it is fetched again, when
  // more samples arrive.
  const isOpen = archive.growing && contains({ since, until }, extent.until);
  const range = { since, until: isOpen && since < extent.until ? extent.until : until };
  return { state, archive, extent, slice, view, range };
}

/** Returns the part of a query that picks samples: the filters, and the kind of time. */
export function sampleQuery({ filters, time, idle }: State): Query {
  if (time === "cpu") return filters;
  return [...filters, ["time", time], ...(idle ? [["idle", "1"] as const] : [])];
}

export const rangeQuery = ({ range, state }: Scene): Query => [
  ...spanQuery(range),
  ...sampleQuery(state),
];

/** Returns the query for a diff, or null if there is no baseline. */
export const diffQuery = ({ range, state }: Scene): Query | null =>
  state.baseline && [
    ...sideQuery("base", state.baseline),
    ...sideQuery("new", range),
    ...sampleQuery(state),
  ];
