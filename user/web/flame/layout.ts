/**
 * Turns frames into boxes, at one zoom. Frames narrower than a pixel are joined into slivers, and
 * their callees are never visited. So the work depends on the screen's size, not the graph's.
 */
import type { Frames } from "./frames";

const NARROWEST = 1;

export interface Box {
  /** The frame that the box shows. For a sliver, it is the first of several. */
  readonly frame: number;
  /** The box stands for the frames from `frame` up to, but not including, this one. */
  end: number;
  readonly x: number;
  width: number;
  readonly isSliver: boolean;
}

/** Returns a row of boxes for each depth, with the frame `zoom` filling the whole width. */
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
