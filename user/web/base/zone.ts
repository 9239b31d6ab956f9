/** The browser's time zone, whose clocks may show an hour twice or skip one. */
import { DAY, MINUTE, type Span } from "./span";

/** Returns how far the clocks are ahead of UTC at that moment. */
export const offsetAt = (time: number, utc: boolean): number =>
  utc ? 0 : -new Date(time).getTimezoneOffset() * MINUTE;

/** Returns the none, one or two moments at which the clocks show what UTC's show at `reading`. */
export function momentsShowing(reading: number, utc: boolean): number[] {
  const offsets = new Set([offsetAt(reading - DAY, utc), offsetAt(reading + DAY, utc)]);
  return [...offsets]
    .filter((offset) => offsetAt(reading - offset, utc) === offset)
    .map((offset) => reading - offset);
}

export const isShownTwice = (time: number, utc: boolean): boolean =>
  momentsShowing(time + offsetAt(time, utc), utc).length > 1;

/** Formats as `UTC+05:30`. */
export function offsetText(time: number): string {
  const offset = offsetAt(time, false);
  return `UTC${offset < 0 ? "−" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

/** Formats as `Europe/Berlin, UTC+02:00 to UTC+01:00`. */
export function zoneText({ since, until }: Span, utc: boolean): string {
  const name = utc ? "UTC" : Intl.DateTimeFormat().resolvedOptions().timeZone;
  const offsets = new Set([offsetText(since), offsetText(until)]);
  return name === "UTC" ? name : `${name}, ${[...offsets].join(" to ")}`;
}
