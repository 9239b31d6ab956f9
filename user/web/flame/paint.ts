/** Draws the rows of boxes that are in sight. */
import { freshContext } from "../base/dom";
import { colorOf, matchColor } from "./colors";
import type { Frames } from "./frames";
import type { Box } from "./layout";

export const ROW_HEIGHT = 19;
const FONT = "12px ui-monospace, Menlo, Consolas, monospace";
const INK = "#16120e";
const PADDING = 4;
const FEWEST_LETTERS = 3;
const FADED = 0.45;

export interface Picture {
  readonly frames: Frames;
  readonly zoom: number;
  readonly rows: Box[][];
  /** From `Frames.matchesBefore`, during a search. */
  readonly matches: Uint32Array | null;
}

function fitted(text: string, letters: number): string {
  return text.length <= letters ? text : `${text.slice(0, letters - 1)}…`;
}

function paintRow(context: CanvasRenderingContext2D, picture: Picture, depth: number): void {
  const { frames, zoom, rows, matches } = picture;
  const y = depth * ROW_HEIGHT;
  const letterWidth = context.measureText("m").width;
  for (const { frame, end, x, width, isSliver } of rows[depth] ?? []) {
    const isMatch = matches && matches[end] !== matches[frame];
    const letters = Math.floor((width - 2 * PADDING) / letterWidth);
    const isFaded = isSliver || depth < frames.depthOf(zoom) || matches;
    context.globalAlpha = isFaded && !isMatch ? FADED : 1;
    context.fillStyle = isMatch ? matchColor() : colorOf(frames, frame);
    if (isSliver) context.fillRect(x, y, Math.max(width, isMatch ? 1 : 0), ROW_HEIGHT - 1);
    else context.fillRect(x, y, width - Math.min(width / 3, 1), ROW_HEIGHT - 1);
    if (letters < FEWEST_LETTERS) continue;
    const label = fitted(frames.functionOf(frame).symbol, letters);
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
