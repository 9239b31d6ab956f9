/** Draws the rows of boxes that are in sight. */
import { fitName } from "../../view/flame/label.js";
import { freshContext } from "../base/dom";
import { colorOf, matchColor } from "./colors";
import type { Frames } from "./frames";
import type { Box } from "./layout";

export const ROW_HEIGHT = 19;
const FONT = "12px ui-monospace, Menlo, Consolas, monospace";
const INK = "#16120e";
const PADDING = 4;
const FADED = 0.45;

export interface Picture {
  readonly frames: Frames;
  readonly zoom: number;
  readonly rows: Box[][];
  /** The result of `Frames.matchesBefore` during a search, and otherwise null. */
  readonly matches: Uint32Array | null;
}

function paintRow(context: CanvasRenderingContext2D, picture: Picture, depth: number): void {
  const { frames, zoom, rows, matches } = picture;
  const y = depth * ROW_HEIGHT;
  const letterWidth = context.measureText("m").width;
  for (const { frame, end, x, width, isSliver } of rows[depth] ?? []) {
    const isMatch = matches && matches[end] !== matches[frame];
    const columns = (width - 2 * PADDING) / letterWidth;
    const isFaded = isSliver || depth < frames.depthOf(zoom) || matches;
    context.globalAlpha = isFaded && !isMatch ? FADED : 1;
    context.fillStyle = isMatch ? matchColor() : colorOf(frames, frame, isSliver);
    if (isSliver) context.fillRect(x, y, Math.max(width, isMatch ? 1 : 0), ROW_HEIGHT - 1);
    else context.fillRect(x, y, width - Math.min(width / 3, 1), ROW_HEIGHT - 1);
    const { symbol, kind } = frames.functionOf(frame);
    const label = columns >= 1 && fitName(symbol, kind, columns);
    if (!label) continue;
    context.fillStyle = context.globalAlpha < 1 ? getComputedStyle(context.canvas).color : INK;
    context.globalAlpha = 1;
    context.fillText(label, x + PADDING, y + ROW_HEIGHT / 2, width - 2 * PADDING);
  }
}

export function paint(canvas: HTMLCanvasElement, picture: Picture, scrolled: number): void {
  const context = freshContext(canvas);
  const bottom = (scrolled + canvas.clientHeight) / ROW_HEIGHT;
  context.translate(0, -scrolled);
  context.font = FONT;
  context.textBaseline = "middle";
  for (let depth = Math.floor(scrolled / ROW_HEIGHT); depth < bottom; depth++)
    paintRow(context, picture, depth);
}
