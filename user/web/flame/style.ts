/**
 * A frame's colour. This is the rule of user/view/flame/style.h, function for function, and that
 * header explains it. Change the two together: tests/cli/web/test_flame_style.py compares them.
 */
import type { Kind } from "../base/answers";
import { clamp } from "../base/span";
import { xxh3 } from "./xxh3";

export type Hsl = readonly [hue: number, saturation: number, lightness: number];

export const KIND_HSL: Record<Kind, Hsl> = {
  user: [26, 90, 66],
  kernel: [205, 70, 68],
  inlined: [46, 85, 72],
  jit: [120, 45, 64],
  guest: [275, 55, 74],
  blocked: [348, 75, 72],
  idle: [170, 18, 78],
  incomplete: [0, 0, 62],
  thread: [30, 12, 82],
};
const [RED, ORANGE, BLUE] = [5, 26, 212];
const STALLED_IPC = 0.25;
const IPC_DOUBLINGS = 4;

export function functionHsl(kind: Kind, name: string): Hsl {
  const [hue, saturation, lightness] = KIND_HSL[kind];
  const shade = xxh3(name);
  return [hue + Number(shade % 17n) - 8, saturation, lightness + Number((shade >> 8n) % 11n) - 5];
}

export function ipcHsl(ipc: number): Hsl {
  if (Number.isNaN(ipc)) return [0, 0, 70];
  const place = clamp(Math.log2(ipc / STALLED_IPC) / IPC_DOUBLINGS, 0, 1);
  return [place < 0.5 ? RED : BLUE, 85, 92 - Math.trunc(66 * Math.abs(place - 0.5))];
}

export function wallHsl(total: number, blocked: number, idle: number): Hsl {
  const running = total - blocked - idle;
  const most = Math.max(running, blocked, idle);
  const paler = Math.trunc(30 * (1 - most / total));
  if (most === blocked) return [BLUE, 80, 64 + paler];
  return most === running ? [ORANGE, 90, 62 + paler] : [0, 0, 76 + Math.trunc(paler / 2)];
}

export function changeHsl(ratio: number): Hsl {
  if (ratio === 1) return [0, 0, 88];
  const doublings = Math.min(Math.abs(Math.log2(ratio)), 1);
  return [ratio > 1 ? RED : BLUE, 85, 86 - Math.trunc(26 * doublings)];
}
