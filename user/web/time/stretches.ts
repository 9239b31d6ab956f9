/** Shows where a chart has no figures and why, and how fine those are that it has. */
import { el, fill } from "../base/dom";
import { duration } from "../base/format";
import type { Span } from "../base/span";
import type { Fill, Run } from "./buckets";
import { placeOver } from "./ranges";

export function fillText(fill: Fill): string {
  if (fill.kind !== "recorded") return fill.kind;
  return `${fill.isThinned ? "thinned to sums" : "steps"} of ${duration(fill.resolution)}`;
}

export const classOf = (kind: Fill["kind"]): string => kind.replace(" ", "-");

const recordedOf = (runs: Run[]): Extract<Run, { kind: "recorded" }>[] =>
  runs.filter((run) => run.kind === "recorded");

/** Formats as `in steps of 100 ms to 1 s`. It is empty if nothing is drawn. */
export function resolutionText(runs: Run[]): string {
  const recorded = recordedOf(runs).sort((a, b) => a.resolution - b.resolution);
  const [finest, coarsest] = [recorded[0], recorded.at(-1)];
  if (!finest || !coarsest) return "";
  if (finest.isThinned && finest.resolution === coarsest.resolution) return fillText(finest);
  const lengths = new Set([duration(finest.resolution), duration(coarsest.resolution)]);
  return `in steps of ${[...lengths].join(" to ")}`;
}

/** Covers the gaps. Recorded stretches get a label only if they differ in their resolution. */
export function showStretches(root: HTMLElement, view: Span, runs: Run[]): void {
  const isMixed = new Set(recordedOf(runs).map(fillText)).size > 1;
  const covers = runs
    .filter((run) => isMixed || run.kind !== "recorded")
    .map((run) => {
      const cover = el("div", `stretch ${classOf(run.kind)}`, el("span", "", fillText(run)));
      placeOver(view, run, cover);
      return cover;
    });
  fill(root, ...covers);
}
