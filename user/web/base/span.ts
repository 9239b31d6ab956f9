/** A range of time, in whole milliseconds since 1970. It includes `since` but not `until`. */
export interface Span {
  readonly since: number;
  readonly until: number;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const lengthOf = (span: Span): number => span.until - span.since;

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

export const floorTo = (time: number, step: number): number => Math.floor(time / step) * step;

export const roundTo = (time: number, step: number): number => Math.round(time / step) * step;

export const widenTo = (span: Span, step: number): Span => ({
  since: floorTo(span.since, step),
  until: Math.ceil(span.until / step) * step,
});

export const shift = (span: Span, by: number): Span => ({
  since: span.since + by,
  until: span.until + by,
});

export const overlap = (a: Span, b: Span): Span => ({
  since: Math.max(a.since, b.since),
  until: Math.min(a.until, b.until),
});

export const overlaps = (a: Span, b: Span): boolean => lengthOf(overlap(a, b)) > 0;

export const contains = (span: Span, time: number): boolean =>
  span.since <= time && time < span.until;

/** Returns how far into the span a time lies: 0 at its start, and 1 at its end. */
export const placeIn = (span: Span, time: number): number => (time - span.since) / lengthOf(span);

export const parseSpan = (texts: { since: string; until: string }): Span => ({
  since: Date.parse(texts.since),
  until: Date.parse(texts.until),
});
