/**
 * Reads a timeline in tiles that are aligned to the clock. Moving in time then asks only for what
 * is new, and a long view fills in as the server reads it.
 */
import { ApiError, address, ask, retryLater, spanQuery, type Query } from "../base/api";
import type { Scene, Stretch } from "../base/scene";
import { DAY, HOUR, MINUTE, SECOND, floorTo, overlap, overlaps, parseSpan } from "../base/span";
import { widenTo, type Span } from "../base/span";
import { isSettled } from "../base/store";
import type { Timeline } from "../base/time_answers";
import { Buckets } from "./buckets";

const MOST_TILES_KEPT = 1000;
const AT_ONCE = 2;

interface Tile {
  readonly span: Span;
  readonly step: number;
  readonly query: Query;
  /** The query as text, to compare it by. */
  readonly subject: string;
  /** The last answer, unless nothing was recorded in the tile. */
  timeline?: Timeline;
  /** The archive's end at the time when that answer was asked for, or 0 before the first. */
  readUpTo: number;
  failure?: ApiError;
  abort?: AbortController;
}

function tileLength(step: number): number {
  if (step < SECOND) return MINUTE;
  if (step < MINUTE) return 10 * MINUTE;
  if (step === MINUTE) return HOUR;
  return step <= 10 * MINUTE ? 4 * HOUR : DAY;
}

/** Returns the times for which the tile's answer would have told of any recording. */
function vouchedFor({ span, step, readUpTo, timeline }: Tile): Span[] {
  const read = overlap(span, widenTo({ since: 0, until: readUpTo }, step));
  if (!timeline?.left_out) return [read];
  const { since, until } = parseSpan(timeline.left_out);
  return [overlap(read, { since: 0, until: since }), overlap(read, { ...read, since: until })];
}

export class Tiles {
  readonly #kept = new Map<string, Tile>();
  #wanted: Tile[] = [];
  /** The tiles of the last view that loaded fully. They are shown until the new ones arrive. */
  #standIns: Tile[] = [];
  #archiveEnd = 0;
  #lateness = 0;

  constructor(private readonly onArrival: () => void) {}

  get isLoading(): boolean {
    return this.#wanted.some((tile) => !tile.readUpTo && !tile.failure);
  }

  /** Unlike `isLoading`, this also counts the tiles that are being read again. */
  get isReading(): boolean {
    return this.isLoading || this.#wanted.some((tile) => tile.abort);
  }

  get failure(): ApiError | undefined {
    return this.#wanted.find((tile) => tile.failure)?.failure;
  }

  /** Returns whether the query cannot be answered for some thinned time in the view. */
  leavesOut(view: Span): boolean {
    return this.#wanted.some(
      ({ timeline }) => timeline?.left_out && overlaps(parseSpan(timeline.left_out), view),
    );
  }

  /** Returns the slices that the answers so far have told of, and reads nothing. */
  stretchesIn(view: Span, query: Query): Stretch[] {
    const subject = JSON.stringify(query);
    return [...this.#kept.values()]
      .filter((tile) => tile.subject === subject && overlaps(tile.span, view))
      .flatMap(({ timeline }) => timeline?.stretches ?? [])
      .map((each) => ({ ...parseSpan(each), slice: Math.round(each.slice_seconds * SECOND) }))
      .filter((stretch) => overlaps(stretch, view));
  }

  /** Returns what is known so far, and reads the rest. */
  want({ view, extent, archive }: Scene, step: number, query: Query): Buckets {
    const buckets = new Buckets(view, step);
    const held = widenTo(extent, step);
    const { since, until } = overlap(buckets.span, held);
    const length = tileLength(step);
    // New samples are a reason to try the newest tile again.
    for (const tile of extent.until > this.#archiveEnd ? this.#wanted : [])
      if (tile.span.until > this.#archiveEnd) tile.failure = undefined;
    this.#archiveEnd = extent.until;
    this.#lateness = archive.late_seconds * SECOND;
    this.#wanted = [];
    for (let start = floorTo(since, length); start < until && since < until; start += length)
      this.#wanted.unshift(this.#tile({ since: start, until: start + length }, step, query));
    this.#readMore();
    if (!this.isLoading) this.#standIns = this.#wanted;
    const standIns = this.#standIns.filter((tile) => tile.subject === this.#wanted[0]?.subject);
    buckets.markRestUnrecorded({ since: 0, until: held.since });
    if (!archive.growing) buckets.markRestUnrecorded({ since: held.until, until: Infinity });
    for (const tile of [...this.#wanted, ...standIns]) {
      if (tile.timeline) buckets.add(tile.timeline);
      for (const span of vouchedFor(tile)) buckets.markRestUnrecorded(span);
    }
    return buckets;
  }

  rest(): void {
    this.#wanted = [];
    this.#readMore();
  }

  forgetFailures(): void {
    for (const tile of this.#kept.values()) tile.failure = undefined;
    this.onArrival();
  }

  #tile(span: Span, step: number, query: Query): Tile {
    const subject = JSON.stringify(query);
    const key = `${span.since} ${step} ${subject}`;
    const tile = this.#kept.get(key) ?? { span, step, query, subject, readUpTo: 0 };
    this.#kept.delete(key);
    this.#kept.set(key, tile);
    for (const [oldest] of this.#kept) {
      if (this.#kept.size <= MOST_TILES_KEPT) break;
      this.#kept.delete(oldest);
    }
    return tile;
  }

  #readMore(): void {
    const wanted = new Set(this.#wanted);
    for (const tile of this.#kept.values()) {
      if (wanted.has(tile)) continue;
      tile.abort?.abort();
      tile.abort = undefined;
    }
    const behind = this.#wanted.filter(
      ({ span, readUpTo, failure }) =>
        !failure && readUpTo < Math.min(span.until + this.#lateness, this.#archiveEnd),
    );
    const room = AT_ONCE - behind.filter((tile) => tile.abort).length;
    if (!isSettled()) return;
    for (const tile of behind.filter((each) => !each.abort).slice(0, room)) void this.#load(tile);
  }

  async #load(tile: Tile): Promise<void> {
    const archiveEnd = this.#archiveEnd;
    const options = { interval: `${tile.step}ms`, fill: true };
    const url = address("api/timeline", [...spanQuery(tile.span), ...tile.query], options);
    tile.abort = new AbortController();
    const answer = await ask<Timeline>(url, tile.abort.signal);
    if (!answer) return;
    tile.abort = undefined;
    if (answer instanceof ApiError && !answer.meansEmpty) {
      tile.failure = answer;
      retryLater(answer, () => {
        tile.failure = undefined;
        this.onArrival();
      });
    } else {
      tile.timeline = answer instanceof ApiError ? undefined : answer;
      tile.readUpTo = archiveEnd;
    }
    this.onArrival();
  }
}
