/** The same colours as `flamelog flame` draws, deepened for the dark theme. */
import type { Kind } from "../base/answers";
import { clamp } from "../base/span";
import { isDark } from "../base/theme";
import type { Figures, Frames } from "./frames";

type Hsl = readonly [hue: number, saturation: number, lightness: number];

const KINDS: Record<Kind, Hsl> = {
  user: [26, 90, 68],
  kernel: [205, 70, 70],
  inlined: [46, 85, 72],
  jit: [120, 45, 66],
  guest: [275, 55, 76],
  incomplete: [0, 0, 66],
  thread: [30, 12, 82],
};
const [RED, BLUE] = [5, 212];
const GREY: Hsl = [220, 6, 85];
const MATCH: Hsl = [312, 85, 72];
const SHADES = 4;

const css = ([hue, saturation, lightness]: Hsl): string =>
  isDark()
    ? `hsl(${hue} ${Math.round(saturation * Math.min(0.8, (100 - lightness) / 36))}% ${Math.round(0.5 * lightness + 26)}%)`
    : `hsl(${hue} ${saturation}% ${Math.round(lightness)}%)`;

export const kindColor = (kind: Kind): string => css(KINDS[kind]);
export const matchColor = (): string => css(MATCH);
export const neutralColor = (): string => css(GREY);

/** A function keeps its shade from graph to graph. */
function shadeOf(symbol: string): number {
  let sum = symbol.length;
  for (let at = 0; at < Math.min(symbol.length, 24); at++) sum += symbol.charCodeAt(at);
  return sum % SHADES;
}

function ipcHsl(ipc: number | null | undefined): Hsl {
  if (!ipc) return GREY;
  const place = clamp(Math.log2(ipc) / 4 + 0.5, 0, 1);
  return [place < 0.5 ? RED : BLUE, 80, 92 - 56 * Math.abs(place - 0.5)];
}

function changeHsl(change: NonNullable<Figures["change"]>): Hsl {
  if (!change.beyond_noise) return GREY;
  const doublings = Math.min(Math.abs(Math.log2(change.new / change.base)), 1);
  return [change.new > change.base ? RED : BLUE, 80, 86 - 20 * doublings];
}

export function colorOf(frames: Frames, frame: number): string {
  if (frames.answer.all || frames.answer.frames.ipc) {
    const { change, ipc } = frames.figuresOf(frame);
    return css(change ? changeHsl(change) : ipcHsl(ipc));
  }
  const { symbol, kind } = frames.functionOf(frame);
  const [hue, saturation, lightness] = KINDS[kind];
  return css([hue, saturation, lightness + 2 * shadeOf(symbol) - 3]);
}

/** What the colours of this graph mean. */
export function colorKey({ answer }: Frames): [label: string, color: string][] {
  if (answer.all)
    return [
      ["more", css(changeHsl({ base: 1, new: 2, beyond_noise: true }))],
      ["less", css(changeHsl({ base: 2, new: 1, beyond_noise: true }))],
      ["within noise", neutralColor()],
    ];
  if (answer.frames.ipc)
    return [
      ...[0.25, 1, 4].map((ipc): [string, string] => [`IPC ${ipc}`, css(ipcHsl(ipc))]),
      ["mixed or unknown", neutralColor()],
    ];
  const present = new Set(answer.functions.map(({ kind }) => kind));
  const kinds = (Object.keys(KINDS) as Kind[]).filter((kind) => present.has(kind));
  return kinds.map((kind) => [kind, kindColor(kind)]);
}
