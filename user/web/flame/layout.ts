/**
 * Which boxes a graph has at one zoom. Frames under a pixel wide are joined into slivers, and what
 * they call is never visited, so the work depends on the screen and not on the graph's size.
 */
import type { Frames } from "./frames";

const NARROWEST = 1;

export interface Box {
  /** The first of them, for a sliver. */
  readonly frame: number;
  /** The frames from `frame` up to this one are drawn by this box alone. */
  end: number;
  readonly x: number;
  width: number;
  readonly isSliver: boolean;
}

/** A row of boxes for each depth, from left to right. */
export function layOut(frames: Frames, zoom: number, width: number): Box[][] {
  const scale = width / frames.totalOf(zoom);
  const rows = frames
    .lineOf(zoom)
    .map((frame): Box[] => [{ frame, end: frame + 1, x: 0, width, isSliver: false }]);
  for (let frame = zoom + 1; frame < frames.endOf(zoom);) {
    const row = (rows[frames.depthOf(frame)] ??= []);
    const x = (frames.startOf(frame) - frames.startOf(zoom)) * scale;
    const own = frames.totalOf(frame) * scale;
    const isSliver = own < NARROWEST;
    const end = isSliver ? frames.endOf(frame) : frame + 1;
    const last = row.at(-1);
    if (isSliver && last?.isSliver && last.end === frame && last.width < NARROWEST) {
      last.width += own;
      last.end = end;
    } else {
      row.push({ frame, end, x, width: own, isSliver });
    }
    frame = end;
  }
  return rows;
}
