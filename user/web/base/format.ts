/** Formats numbers, durations and times for people to read. */
import { DAY, HOUR, MINUTE, SECOND, type Span } from "./span";
import { isShownTwice, offsetAt, offsetText } from "./zone";

const MEBIBYTE = 2 ** 20;
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export const count = (number: number): string => whole.format(number);

export const figure = (number: number): string =>
  Math.abs(number) >= 100 ? count(number) : threeDigits.format(number);

export const rate = (number: number): string =>
  Math.abs(number) >= 100 ? count(number) : number.toFixed(Math.abs(number) >= 10 ? 1 : 3);

export const signed = (number: number): string => (number < 0 ? "−" : "+") + rate(Math.abs(number));

export const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;

export const bytes = (number: number): string =>
  number < 1024 * MEBIBYTE
    ? `${figure(number / MEBIBYTE)} MiB`
    : `${figure(number / MEBIBYTE / 1024)} GiB`;

/** Formats as `3 min 38 s`, or as `3 min` when the remainder rounds to zero. */
function inTwoUnits(smalls: number, perLarge: number, large: string, small: string): string {
  const rest = Math.round(smalls) % perLarge;
  return `${count((Math.round(smalls) - rest) / perLarge)} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

export function duration(milliseconds: number): string {
  if (milliseconds >= 2 * DAY) return inTwoUnits(milliseconds / HOUR, 24, "days", "h");
  if (milliseconds >= HOUR) return inTwoUnits(milliseconds / MINUTE, 60, "h", "min");
  if (milliseconds >= MINUTE) return inTwoUnits(milliseconds / SECOND, 60, "min", "s");
  if (milliseconds >= SECOND) return `${figure(milliseconds / SECOND)} s`;
  if (milliseconds >= 1) return `${figure(milliseconds)} ms`;
  return `${figure(milliseconds * 1000)} µs`;
}

export const nanoseconds = (number: number): string => duration(number / 1e6);

export const weight = (number: number, unit: string): string =>
  unit === "nanoseconds" ? nanoseconds(number) : `${count(number)} ${unit}`;

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Formats as 2026-12-25T03:12:00.000, in UTC or in the browser's time zone. */
export const wallTime = (time: number, utc: boolean): string =>
  new Date(time + offsetAt(time, utc)).toISOString().slice(0, -1);

export const dateOf = (time: number, utc: boolean): string => wallTime(time, utc).slice(0, 10);

export const clockOf = (time: number, utc: boolean): string =>
  wallTime(time, utc).slice(11, time % SECOND ? undefined : 19);

/** Adds the offset from UTC where the clocks show that time twice. */
export const momentText = (time: number, utc: boolean): string =>
  `${dateOf(time, utc)} ${clockOf(time, utc)}${isShownTwice(time, utc) ? ` ${offsetText(time)}` : ""}`;

export function spanText({ since, until }: Span, utc: boolean): string {
  const end = momentText(until, utc).replace(`${dateOf(since, utc)} `, "");
  return `${momentText(since, utc)} – ${end}`;
}
