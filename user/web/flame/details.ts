/** Builds the tooltip with one frame's figures. */
import { el } from "../base/dom";
import { count, percent, rate, signed, weight } from "../base/format";
import { originOf } from "../views/function_name";
import { ROOT, type Frames } from "./frames";

type Line = [label: string, text: string];

function linesOf(frames: Frames, frame: number): Line[] {
  const { unit } = frames.answer;
  const { samples, self, ipc, waited, change } = frames.figuresOf(frame);
  const amount = (value: number): string =>
    `${percent(value / frames.totalOf(ROOT))}, ${weight(value, unit)}`;
  if (change) {
    const verdict = change.beyond_noise ? "" : ", within noise";
    return [
      ["Baseline", `${rate(change.base)} ${unit}`],
      ["Selection", `${rate(change.new)} ${unit}`],
      ["Change", `${signed(change.new - change.base)} ${unit}${verdict}`],
    ];
  }
  const lines: Line[] = [
    ["Total", amount(frames.totalOf(frame))],
    ["Self", amount(self)],
    ["Samples", count(samples)],
  ];
  if (waited) lines.push(["Blocked", amount(waited.blocked)], ["Idle", amount(waited.idle)]);
  if (ipc !== undefined) lines.push(["IPC", ipc?.toFixed(2) ?? "mixed or unknown"]);
  return lines;
}

export function detailsOf(frames: Frames, frame: number): HTMLElement[] {
  const func = frames.functionOf(frame);
  const lines = linesOf(frames, frame).flatMap(([label, text]) => [
    el("dt", "", label),
    el("dd", "", text),
  ]);
  const tag = frame !== ROOT && el("bdi", "tag", originOf(func));
  return [el("div", "title", el("bdi", "symbol", func.symbol), tag), el("dl", "", ...lines)];
}
