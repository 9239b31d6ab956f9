/** Findings, as marks along the top of the chart. */
import type { Finding } from "../base/answers";
import { button, byId, el } from "../base/dom";
import { sentence } from "../base/format";
import { parseSpan, placeIn, type Span } from "../base/span";
import { placeOver } from "./ranges";

const LABEL_PIXELS = 220;

export interface Mark {
  readonly span: Span;
  readonly element: HTMLElement;
}

export function markOf(finding: Finding, rank: number, select: () => void): Mark {
  const title = sentence(finding.title);
  const label = el("span", "", el("b", "", String(rank)), el("i", "", ` ${title}`));
  const element = button(label, select, "mark");
  element.ariaLabel = `Finding ${rank}: ${title}`;
  return { span: parseSpan(finding), element };
}

/** Places the marks. If two labels would overlap, the lower-ranked shows only its number. */
export function placeMarks(view: Span, marks: Mark[]): void {
  const width = byId("marks").clientWidth;
  const labelStarts: number[] = [];
  for (const { span, element } of marks) {
    placeOver(view, span, element);
    if (element.hidden) continue;
    const x = Math.max(placeIn(view, span.since), 0) * width;
    const isAtRight = x > width - LABEL_PIXELS;
    const start = isAtRight ? x - LABEL_PIXELS : x;
    const isCrowded = labelStarts.some((other) => Math.abs(other - start) < LABEL_PIXELS);
    element.classList.toggle("at-right", isAtRight);
    element.classList.toggle("crowded", isCrowded);
    if (!isCrowded) labelStarts.push(start);
  }
}
