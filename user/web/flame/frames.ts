/**
 * The tree of a flame graph. Frames are numbered with parents first, under an added root that
 * stands for all samples. As in the SVG, a frame starts where its previous sibling ends, or where
 * its parent starts.
 */
import type { Flame, Func } from "../base/answers";
import { matcherOf } from "../base/identity";

export const ROOT = 0;
const ALL: Func = { symbol: "all", kind: "thread" };

/** These separate the steps of a path. No name in an archive contains either. */
const BETWEEN_NAMES = ";";
const BEFORE_ORDINAL = "\t";

export interface Figures {
  readonly samples: number;
  readonly self: number;
  readonly ipc?: number | null;
  readonly waited?: { blocked: number; idle: number };
  readonly change?: { base: number; new: number; beyond_noise: boolean };
}

export class Frames {
  readonly count: number;
  readonly start: Float64Array;
  readonly total: Float64Array;
  readonly depth: Uint32Array;
  readonly parent: Uint32Array;
  /** For each frame, the number that follows those of all its descendants. */
  readonly end: Uint32Array;

  constructor(readonly answer: Flame) {
    const { depth, total } = answer.frames;
    this.count = depth.length + 1;
    this.start = new Float64Array(this.count);
    this.total = new Float64Array(this.count);
    this.depth = new Uint32Array(this.count);
    this.parent = new Uint32Array(this.count);
    this.end = new Uint32Array(this.count).fill(this.count);
    this.total.set([answer.weight]);
    this.total.set(total, 1);

    const open = [ROOT];
    const nextStart = new Float64Array(this.count);
    depth.forEach((level, index) => {
      const frame = index + 1;
      while (open.length > level + 1) this.end[open.pop() ?? ROOT] = frame;
      const parent = open[level] ?? ROOT;
      const start = nextStart[parent] ?? 0;
      this.depth[frame] = level + 1;
      this.parent[frame] = parent;
      this.start[frame] = nextStart[frame] = start;
      nextStart[parent] = start + (total[index] ?? 0);
      open.push(frame);
    });
  }

  startOf = (frame: number): number => this.start[frame] ?? 0;
  totalOf = (frame: number): number => this.total[frame] ?? 0;
  depthOf = (frame: number): number => this.depth[frame] ?? 0;
  parentOf = (frame: number): number => this.parent[frame] ?? ROOT;
  endOf = (frame: number): number => this.end[frame] ?? this.count;

  functionOf(frame: number): Func {
    return this.answer.functions[this.answer.frames.function[frame - 1] ?? -1] ?? ALL;
  }

  figuresOf(frame: number): Figures {
    const { frames, samples, all } = this.answer;
    if (frame === ROOT) return { samples, self: 0, change: all };
    const index = frame - 1;
    return {
      samples: frames.samples[index] ?? 0,
      self: frames.self[index] ?? 0,
      ipc: frames.ipc?.[index],
      waited: frames.blocked && {
        blocked: frames.blocked[index] ?? 0,
        idle: frames.idle?.[index] ?? 0,
      },
      change: all && {
        base: frames.base?.[index] ?? 0,
        new: frames.new?.[index] ?? 0,
        beyond_noise: Boolean(frames.beyond_noise?.[index]),
      },
    };
  }

  childrenOf(frame: number): number[] {
    const children = [];
    for (let child = frame + 1; child < this.endOf(frame); child = this.endOf(child))
      children.push(child);
    return children;
  }

  /** Returns the frames from the root down to this one. */
  lineOf(frame: number): number[] {
    const line = [frame];
    for (let at = frame; at !== ROOT; at = this.parentOf(at)) line.push(this.parentOf(at));
    return line.reverse();
  }

  /** Returns a path of names, by which `find` finds the frame in the graph of another time. */
  pathOf(frame: number): string {
    const names = this.lineOf(frame).map((each) => {
      const { symbol } = this.functionOf(each);
      const ordinal = this.#childrenNamed(this.parentOf(each), symbol).indexOf(each);
      return ordinal > 0 ? `${symbol}${BEFORE_ORDINAL}${ordinal}` : symbol;
    });
    return names.slice(1).join(BETWEEN_NAMES);
  }

  /** Returns the frame at the path, or its deepest ancestor that this graph has. */
  find(path: string): number {
    let frame = ROOT;
    for (const step of path.split(BETWEEN_NAMES)) {
      const [symbol = "", ordinal = "0"] = step.split(BEFORE_ORDINAL);
      const child = this.#childrenNamed(frame, symbol)[Number(ordinal)];
      if (child === undefined) break;
      frame = child;
    }
    return frame;
  }

  /**
   * Returns, for each frame, how many of the frames before it match the search. A run of frames
   * holds a match if the counts at its two ends differ.
   */
  matchesBefore(search: string): Uint32Array {
    const matching = this.answer.functions.map(matcherOf(search));
    const counts = new Uint32Array(this.count + 1);
    let count = 0;
    this.answer.frames.function.forEach((number, index) => {
      if (matching[number]) count++;
      counts[index + 2] = count;
    });
    return counts;
  }

  #childrenNamed(frame: number, symbol: string): number[] {
    return this.childrenOf(frame).filter((child) => this.functionOf(child).symbol === symbol);
  }
}
