/** CPU time in equal steps, joined from the answers for several tiles. */
import type { Timeline } from "../base/answers";
import { DAY, HOUR, MINUTE, SECOND, contains, lengthOf, widenTo, type Span } from "../base/span";

const MOST_BUCKETS = 500;
const STEPS = [
  ...[10, 20, 50, 100, 200, 250, 500],
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 12].map((hours) => hours * HOUR),
];

export enum Fill {
  /** The bucket's tile has not been read yet, or no sample in that tile matched. */
  Unknown,
  Unrecorded,
  Recorded,
}

export const stepFor = (view: Span, slice: number): number =>
  STEPS.find((step) => step % slice === 0 && lengthOf(view) / step <= MOST_BUCKETS) ?? DAY;

export class Buckets {
  readonly span: Span;
  readonly fill: Fill[];
  readonly series = new Map<string, Float64Array>();
  unit = "cores";
  /** Where minutes have been thinned, sums of up to this length are spread over the buckets. */
  grain = 0;

  constructor(
    view: Span,
    readonly step: number,
  ) {
    this.span = widenTo(view, step);
    this.fill = new Array<Fill>(lengthOf(this.span) / step).fill(Fill.Unknown);
  }

  timeOf(index: number): number {
    return this.span.since + index * this.step;
  }

  indexOf(time: number): number {
    return Math.floor((time - this.span.since) / this.step);
  }

  /**
   * Fills the buckets that are still unknown. The timeline may have another step, so each bucket
   * takes the value at its own middle.
   */
  add(timeline: Timeline): void {
    const since = Date.parse(timeline.since);
    const step = Math.round(timeline.interval_seconds * SECOND);
    const covered = { since, until: since + step * timeline.recorded_seconds.length };
    const all = timeline.steal ? [...timeline.series, timeline.steal] : timeline.series;
    const end = Math.min(this.indexOf(covered.until) + 1, this.fill.length);
    this.unit = timeline.unit;
    for (let to = Math.max(this.indexOf(since), 0); to < end; to++) {
      const middle = this.timeOf(to + 0.5);
      const from = Math.floor((middle - since) / step);
      if (!contains(covered, middle) || this.fill[to] !== Fill.Unknown) continue;
      this.fill[to] = timeline.recorded_seconds[from] ? Fill.Recorded : Fill.Unrecorded;
      this.grain = Math.max(this.grain, timeline.thinned_seconds * SECOND);
      for (const { name, values } of all) this.#valuesOf(name)[to] = values[from] ?? 0;
    }
  }

  markUnrecordedOutside(extent: Span): void {
    this.fill.forEach((_, index) => {
      if (this.timeOf(index + 1) <= extent.since || this.timeOf(index) >= extent.until)
        this.fill[index] = Fill.Unrecorded;
    });
  }

  #valuesOf(name: string): Float64Array {
    const values = this.series.get(name) ?? new Float64Array(this.fill.length);
    this.series.set(name, values);
    return values;
  }
}
