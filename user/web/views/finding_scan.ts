/** Has `explain` scan the view, and scan it again as the archive grows. */
import { address, spanQuery, type Query } from "../base/api";
import type { Scene } from "../base/scene";
import { Slot } from "../base/slot";
import { HOUR, MINUTE, SECOND, floorTo, lengthOf, overlap, widenTo, type Span } from "../base/span";
import type { Explanation } from "../base/time_answers";

const MOST_FINDINGS = 20;
const LEAST_BASELINE = 30 * MINUTE;
/** New samples outside the view can change its findings too, but that is not urgent. */
const SLOW_REFRESH = 2 * MINUTE;
const LONGEST_REST = 5 * SECOND;

interface Request {
  readonly span: Span;
  readonly hosts: string;
  /** The archive's end when the request was sent. */
  readonly readUpTo: number;
  readonly sentAt: number;
}

export interface Outcome {
  /** The time in which any finding would have been found. */
  readonly span: Span;
  /** It is null if nothing was recorded in that time. */
  readonly answer: Explanation | null;
}

export const hostsOf = ({ state }: Scene): Query => state.filters.filter(([key]) => key === "host");

/** Returns the time to scan: whole hours, so that small moves do not change the findings. */
function spanFor({ view, extent }: Scene): Span {
  const recorded = overlap(view, extent);
  if (lengthOf(recorded) <= 0) return view;
  const { since, until } = widenTo(recorded, HOUR);
  const withBaseline = floorTo(Math.max(extent.until - LEAST_BASELINE, 0), HOUR);
  return { since: Math.min(since, withBaseline), until };
}

function isOutdated({ span, readUpTo }: Request, { view, extent, archive }: Scene): boolean {
  if (readUpTo < Math.min(view.until, extent.until)) return true;
  const mayGetMore = readUpTo < span.until + archive.late_seconds * SECOND;
  return mayGetMore && extent.until - readUpTo >= SLOW_REFRESH;
}

export class Scan {
  readonly #slot: Slot<Explanation>;
  #asked?: Request;
  #last?: Outcome & { hosts: string };
  #isResting = false;

  constructor(
    root: HTMLElement,
    private readonly onChange: () => void,
  ) {
    this.#slot = new Slot<Explanation>(root, (answer) => this.#take(answer), "No samples here");
  }

  get hasFailed(): boolean {
    return this.#slot.condition === "error";
  }

  /** Returns the last outcome, unless it is of other hosts. */
  outcomeFor(scene: Scene): Outcome | undefined {
    return this.#last?.hosts === JSON.stringify(hostsOf(scene)) ? this.#last : undefined;
  }

  follow(scene: Scene): void {
    const [span, hosts] = [spanFor(scene), hostsOf(scene)];
    const url = address("api/explain", [...spanQuery(span), ...hosts], { limit: MOST_FINDINGS });
    // New samples never cancel a scan, or a slow one would not finish.
    const mustWait = this.#slot.isReading || this.#isResting;
    if (url === this.#slot.url && this.#asked && (mustWait || !isOutdated(this.#asked, scene)))
      return;
    const readUpTo = scene.extent.until;
    this.#asked = { span, hosts: JSON.stringify(hosts), readUpTo, sentAt: performance.now() };
    this.#slot.reload(url);
  }

  rest(): void {
    this.#slot.rest();
  }

  #take(answer: Explanation | null): void {
    if (!this.#asked) return;
    const { span, hosts, readUpTo, sentAt } = this.#asked;
    const scanned = overlap(span, { since: 0, until: readUpTo });
    this.#last = this.hasFailed ? undefined : { span: scanned, hosts, answer };
    // The server may be the troubled host, so it gets as long a rest as the scan took.
    if (!this.#isResting) this.#restFor(Math.min(performance.now() - sentAt, LONGEST_REST));
    this.onChange();
  }

  #restFor(time: number): void {
    this.#isResting = true;
    setTimeout(() => {
      this.#isResting = false;
      this.onChange();
    }, time);
  }
}
