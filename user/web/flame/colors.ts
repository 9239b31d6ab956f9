/** Picks each frame's colour by the rule in style.ts, and deepens it for the dark theme. */
import type { Func, Kind } from "../base/answers";
import { isDark } from "../base/theme";
import type { Frames } from "./frames";
import { KIND_HSL, changeHsl, functionHsl, ipcHsl, wallHsl, type Hsl } from "./style";

const MATCH: Hsl = [292, 91, 73];

const css = ([hue, saturation, lightness]: Hsl): string =>
  isDark()
    ? `hsl(${hue} ${Math.round(saturation * Math.min(0.8, (100 - lightness) / 36))}% ${Math.round(0.5 * lightness + 26)}%)`
    : `hsl(${hue} ${saturation}% ${lightness}%)`;

export const kindColor = (kind: Kind): string => css(KIND_HSL[kind]);
export const matchColor = (): string => css(MATCH);

/** Hashing every name at each repaint would slow scrolling down. */
const shades = new WeakMap<Func, Hsl>();

function shadeOf(func: Func): Hsl {
  let shade = shades.get(func);
  if (!shade) shades.set(func, (shade = functionHsl(func.kind, func.symbol)));
  return shade;
}

/** A sliver stands for several frames, so it gets the colour of its kind and no name's shade. */
export function colorOf(frames: Frames, frame: number, isSliver: boolean): string {
  if (frames.answer.all || frames.answer.frames.ipc) {
    const { change, ipc } = frames.figuresOf(frame);
    if (!change) return css(ipcHsl(ipc ?? NaN));
    return css(changeHsl(change.beyond_noise ? change.new / change.base : 1));
  }
  const waited = frames.answer.frames.blocked && frames.figuresOf(frame).waited;
  if (waited) return css(wallHsl(frames.totalOf(frame), waited.blocked, waited.idle));
  const func = frames.functionOf(frame);
  return isSliver ? kindColor(func.kind) : css(shadeOf(func));
}

/** Returns the legend's entries, which say what the colours of this graph mean. */
export function colorKey({ answer }: Frames): [label: string, color: string][] {
  if (answer.all)
    return [
      ["more", css(changeHsl(2))],
      ["less", css(changeHsl(0.5))],
      ["within noise", css(changeHsl(1))],
    ];
  if (answer.frames.ipc)
    return [
      ...[0.25, 1, 4].map((ipc): [string, string] => [`IPC ${ipc}`, css(ipcHsl(ipc))]),
      ["mixed or unknown", css(ipcHsl(NaN))],
    ];
  if (answer.frames.blocked)
    return [
      ["running", css(wallHsl(1, 0, 0))],
      ["blocked", css(wallHsl(1, 1, 0))],
      ["idle", css(wallHsl(1, 0, 1))],
    ];
  const present = new Set(answer.functions.map(({ kind }) => kind));
  const kinds = (Object.keys(KIND_HSL) as Kind[]).filter((kind) => present.has(kind));
  return kinds.map((kind) => [kind, kindColor(kind)]);
}
