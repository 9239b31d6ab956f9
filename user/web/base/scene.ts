/**
 * A scene is the state with its defaults filled in from what the archive holds. Every component of
 * the page draws from the scene.
 */
import { sideQuery, spanQuery, type Query } from "./api";
import { DAY, HOUR, MINUTE, SECOND, clamp, contains, floorTo, lengthOf } from "./span";
import { parseSpan, widenTo, type Span } from "./span";
import type { State } from "./state";
import type { Archive } from "./time_answers";

const SHORTEST_VIEW = 10;
const LONGEST_VIEW = 400 * DAY;
export const SLICES_IN_A_CLOSE_VIEW = 10;

/** A time that was recorded in slices of one length, in milliseconds. */
export interface Stretch extends Span {
  readonly slice: number;
}

export interface Scene {
  readonly state: State;
  readonly archive: Archive;
  /** The time from the archive's first recorded moment to its last. */
  readonly extent: Span;
  /** The extent in whole seconds, without one that is still being recorded. */
  readonly whole: Span;
  /** What the timeline has told of the view's slices so far. Stretches may overlap. */
  readonly stretches: Stretch[];
  /** The slice of the newest recording. */
  readonly newestSlice: number;
  /** The shortest slice in the view. */
  readonly slice: number;
  readonly view: Span;
  /** The time that the tabs describe: the selection, or without one the whole view. */
  readonly range: Span;
}

export const viewLength = (wanted: number): number =>
  Math.round(clamp(wanted, SHORTEST_VIEW, LONGEST_VIEW));

export const latest = ({ until }: Span, length: number): Span => ({
  since: Math.max(until - length, 0),
  until,
});

/** Returns a view that is centred on the span, and three times as long. */
export function around(span: Span, slice: number): Span {
  const length = viewLength(Math.max(3 * lengthOf(span), SLICES_IN_A_CLOSE_VIEW * slice));
  const since = Math.max(span.since - Math.round((length - lengthOf(span)) / 2), 0);
  return { since, until: since + length };
}

function viewOf(state: State, archive: Archive, whole: Span, slice: number): Span {
  const { view, selection, live } = state;
  if (view) return latest(live ? whole : view, viewLength(lengthOf(view)));
  if (selection && !live) return around(selection, slice);
  // As the commands do, it starts with a bundle's own time, and none of its baseline.
  if (archive.baseline) return { since: Date.parse(archive.since), until: whole.until };
  return latest(whole, clamp(lengthOf(whole), SLICES_IN_A_CLOSE_VIEW * slice, HOUR));
}

const shortestSlice = (stretches: Stretch[], otherwise: number): number =>
  stretches.reduce((least, { slice }) => Math.min(least, slice), stretches[0]?.slice ?? otherwise);

export const sliceAt = (scene: Pick<Scene, "stretches" | "slice">, time: number): number =>
  shortestSlice(
    scene.stretches.filter((stretch) => contains(stretch, time)),
    scene.slice,
  );

function rangeOf(scene: Omit<Scene, "range">): Span {
  const { state, archive, extent, view } = scene;
  const wanted = state.selection ?? view;
  const slice = sliceAt(scene, wanted.since);
  // A slice counts if it starts in the range, so a shorter range might hold none.
  const { since, until } = lengthOf(wanted) < slice ? widenTo(wanted, slice) : wanted;
  // A range is cut at the newest sample, so that its address changes, and it is fetched again, when
  // more samples arrive.
  const isOpen = archive.growing && since < extent.until && extent.until < until;
  return { since, until: isOpen ? extent.until : until };
}

export function sceneOf(
  state: State,
  archive: Archive,
  stretchesIn: (view: Span) => Stretch[],
): Scene {
  const extent = parseSpan({ since: (archive.baseline ?? archive).since, until: archive.until });
  const seconds = widenTo(extent, SECOND);
  const whole = archive.growing ? { ...seconds, until: floorTo(extent.until, SECOND) } : seconds;
  const finest = state.time === "cpu" ? 0 : state.idle ? MINUTE : SECOND;
  const newestSlice = Math.max(Math.round(archive.slice_seconds * SECOND) || SECOND, finest);
  const view = viewOf(state, archive, whole, newestSlice);
  const stretches = stretchesIn(view);
  const slice = shortestSlice(stretches, newestSlice);
  const scene = { state, archive, extent, whole, stretches, newestSlice, slice, view };
  return { ...scene, range: rangeOf(scene) };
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
