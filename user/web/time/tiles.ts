/**
 * Reads a timeline in tiles that are aligned to the clock. Moving in time then asks only for what
 * is new, and a long view fills in as the server reads it.
 */
import type { Timeline } from "../base/answers";
import { ApiError, address, ask, spanQuery, type Query } from "../base/api";
import type { Scene } from "../base/scene";
import { DAY, HOUR, MINUTE, SECOND, floorTo, lengthOf, overlap, type Span } from "../base/span";
import { isSettled } from "../base/store";
import { Buckets } from "./buckets";

const MOST_TILES_KEPT = 1000;
const AT_ONCE = 2;
const UNANSWERABLE = 422;

interface Tile {
  readonly span: Span;
  readonly step: number;
  readonly query: Query;
  answer?: Timeline | ApiError;
  /** The archive's end at the time when this tile was read. */
  readUpTo: number;
  abort?: AbortController;
}

function tileLength(step: number): number {
  if (step < SECOND) return MINUTE;
  if (step < MINUTE) return 10 * MINUTE;
  if (step === MINUTE) return HOUR;
  return step <= 10 * MINUTE ? 4 * HOUR : DAY;
}

const timelineOf = ({ answer }: Tile): Timeline | undefined =>
  answer instanceof ApiError ? undefined : answer;

const hasFailed = ({ answer }: Tile): boolean => answer instanceof ApiError && !answer.meansEmpty;

async function read(tile: Tile, signal: AbortSignal): Promise<Timeline | ApiError | null> {
  const query = [...spanQuery(tile.span), ...tile.query];
  const askFor = (step: number): Promise<Timeline | ApiError | null> =>
    ask(address("api/timeline", query, { interval: `${step}ms` }), signal);
  const answer = await askFor(tile.step);
  // An older recording may have slices longer than the step. Any slice divides a minute.
  const isTooFine = answer instanceof ApiError && answer.status === UNANSWERABLE;
  return isTooFine && tile.step < MINUTE ? askFor(MINUTE) : answer;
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
    return this.#wanted.some((tile) => !tile.answer);
  }

  get failure(): ApiError | undefined {
    return this.#wanted.find(hasFailed)?.answer as ApiError | undefined;
  }

  /** Returns what is known so far, and reads the rest. */
  want({ view, extent, archive }: Scene, step: number, query: Query): Buckets {
    const buckets = new Buckets(view, step);
    const { since, until } = overlap(buckets.span, extent);
    const length = tileLength(step);
    this.#archiveEnd = extent.until;
    this.#lateness = archive.late_seconds * SECOND;
    this.#wanted = [];
    for (let start = floorTo(since, length); start < until && since < until; start += length)
      this.#wanted.unshift(this.#tile({ since: start, until: start + length }, step, query));
    this.#readMore();
    if (!this.isLoading) this.#standIns = this.#wanted;
    for (const timeline of [...this.#wanted, ...this.#standIns].map(timelineOf))
      if (timeline) buckets.add(timeline);
    buckets.markUnrecordedOutside(extent);
    return buckets;
  }

  rest(): void {
    this.#wanted = [];
    this.#readMore();
  }

  forgetFailures(): void {
    for (const [key, tile] of this.#kept) if (hasFailed(tile)) this.#kept.delete(key);
    this.onArrival();
  }

  #tile(span: Span, step: number, query: Query): Tile {
    const key = JSON.stringify([span.since, lengthOf(span), step, query]);
    const tile = this.#kept.get(key) ?? { span, step, query, readUpTo: -1 };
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
      (tile) => tile.readUpTo < Math.min(tile.span.until + this.#lateness, this.#archiveEnd),
    );
    const room = AT_ONCE - behind.filter((tile) => tile.abort).length;
    if (!isSettled()) return;
    for (const tile of behind.filter((each) => !each.abort).slice(0, room)) void this.#load(tile);
  }

  async #load(tile: Tile): Promise<void> {
    const archiveEnd = this.#archiveEnd;
    tile.abort = new AbortController();
    const answer = await read(tile, tile.abort.signal);
    if (!answer) return;
    Object.assign(tile, { answer, readUpTo: archiveEnd, abort: undefined });
    this.onArrival();
  }
}
