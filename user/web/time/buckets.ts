/** CPU time in equal steps, joined from the answers for several tiles. */
import { DAY, HOUR, MINUTE, SECOND, lengthOf, overlap, parseSpan, widenTo } from "../base/span";
import type { Span } from "../base/span";
import type { Timeline } from "../base/time_answers";

const MOST_BUCKETS = 500;
const STEPS = [
  ...[10, 20, 50, 100, 200, 250, 500],
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 12].map((hours) => hours * HOUR),
];

/** What is known of a bucket. Only a recorded one has values, so only that can be idle. */
export type Fill =
  | { readonly kind: "not loaded" | "not recorded" }
  | {
      readonly kind: "recorded";
      /** The length of the time whose mean the bucket shows. */
      readonly resolution: number;
      readonly isThinned: boolean;
    };

/** Neighbouring buckets with the same fill. */
export type Run = Span & Fill;

const NOT_LOADED: Fill = { kind: "not loaded" };
const NOT_RECORDED: Fill = { kind: "not recorded" };

const stepsFor = (view: Span): number[] =>
  STEPS.filter((step) => lengthOf(view) / step <= MOST_BUCKETS);

/** Returns the shortest step that suits the view and is made of whole slices. */
export const stepFor = (view: Span, slice: number): number =>
  stepsFor(view).find((step) => step % slice === 0) ?? DAY;

/** Returns a step that may be shorter than the slice, since other times may have shorter slices. */
export function fineStepFor(view: Span, slice: number): number {
  const steps = stepsFor(view).slice(0, 3);
  return steps.find((step) => step % slice === 0 || slice % step === 0) ?? steps[0] ?? DAY;
}

export class Buckets {
  readonly span: Span;
  readonly fill: Fill[];
  readonly series = new Map<string, Float64Array>();
  unit?: string;

  constructor(
    view: Span,
    readonly step: number,
  ) {
    this.span = widenTo(view, step);
    this.fill = new Array<Fill>(lengthOf(this.span) / step).fill(NOT_LOADED);
  }

  timeOf(index: number): number {
    return this.span.since + index * this.step;
  }

  indexOf(time: number): number {
    return Math.floor((time - this.span.since) / this.step);
  }

  /**
   * Fills the buckets that are not loaded yet. The timeline may have another step, so each bucket
   * takes the value at its own middle.
   */
  add(timeline: Timeline): void {
    const since = Date.parse(timeline.since);
    const step = Math.round(timeline.interval_seconds * SECOND);
    const all = timeline.steal ? [...timeline.series, timeline.steal] : timeline.series;
    this.unit ??= timeline.unit;
    for (const stretch of timeline.stretches) {
      const slice = Math.round(stretch.slice_seconds * SECOND);
      const sum = Math.round(stretch.thinned_seconds * SECOND);
      const resolution = Math.max(step, slice, sum);
      const fill: Fill = { kind: "recorded", resolution, isThinned: sum > step };
      for (const to of this.#notLoadedIn(parseSpan(stretch))) {
        const from = Math.floor((this.timeOf(to + 0.5) - since) / step);
        this.fill[to] = fill;
        for (const { name, values } of all) this.#valuesOf(name)[to] = values[from] ?? 0;
      }
    }
  }

  /** Call it after `add`, for a time of which every recording has been added. */
  markRestUnrecorded(span: Span): void {
    for (const index of this.#notLoadedIn(span)) this.fill[index] = NOT_RECORDED;
  }

  runs(): Run[] {
    const keys = this.fill.map((fill) => JSON.stringify(fill));
    const starts = this.fill.flatMap((fill, i) => (keys[i] === keys[i - 1] ? [] : { fill, i }));
    return starts.map(({ fill, i }, number) => ({
      ...fill,
      since: this.timeOf(i),
      until: this.timeOf(starts[number + 1]?.i ?? keys.length),
    }));
  }

  /** Lists those whose middle lies in the span. */
  *#notLoadedIn(span: Span): Generator<number> {
    const { since, until } = overlap(span, this.span);
    const first = Math.ceil((since - this.span.since) / this.step - 0.5);
    for (let index = Math.max(first, 0); this.timeOf(index + 0.5) < until; index++)
      if (this.fill[index] === NOT_LOADED) yield index;
  }

  #valuesOf(name: string): Float64Array {
    const values = this.series.get(name) ?? new Float64Array(this.fill.length);
    this.series.set(name, values);
    return values;
  }
}
