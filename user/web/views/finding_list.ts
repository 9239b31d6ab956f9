/** The findings as cards, with what was scanned for them. */
import { button, el, type Child } from "../base/dom";
import { count, duration, figure, sentence, spanText } from "../base/format";
import type { Scene } from "../base/scene";
import { message } from "../base/slot";
import { lengthOf, overlaps, parseSpan, type Span } from "../base/span";
import type { Explanation, Finding, Signal } from "../base/time_answers";
import { culpritsText } from "./names";

export type Select = (index: number, time: Span) => void;

export const isIn = (view: Span, { times }: Finding): boolean =>
  times.some((time) => overlaps(parseSpan(time), view));

const titleOf = ({ title, subject }: Signal): string =>
  sentence(title) + (subject ? `: ${subject}` : "");

function cardOf(answer: Explanation, finding: Finding, utc: boolean, select: Select): HTMLElement {
  const index = answer.findings.indexOf(finding);
  const span = parseSpan(finding);
  const line = (label: string, text: Child): Child[] =>
    text ? [el("dt", "", label), el("dd", "", text)] : [];
  const otherTimes = finding.times
    .map(parseSpan)
    .filter(({ since }) => since !== span.since)
    .map((time) => button(spanText(time, utc), () => select(index, time), "link"));
  const { level, usual, unit } = finding;
  return el(
    "article",
    "finding",
    el(
      "header",
      "",
      el("span", "rank", String(index + 1)),
      el("h2", "", titleOf(finding)),
      el("span", "hint", `${spanText(span, utc)} (${duration(lengthOf(span))})`),
      finding.ongoing && el("strong", "", "Still going on"),
      button("Show its flame graph", () => select(index, span)),
    ),
    el(
      "dl",
      "",
      ...line("Level", `${figure(level)} ${unit}, usually ${figure(usual)}`),
      ...line("Also at", otherTimes.length > 0 && el("div", "other-times", ...otherTimes)),
      ...line("Also then", finding.changes.map(({ text }) => text).join("; ")),
      ...line("Host", answer.hosts && finding.host),
      ...line("Service", finding.service),
      ...line("Function", finding.function && el("bdi", "symbol", finding.function)),
      ...line("Path", finding.path.length > 1 && el("bdi", "symbol", finding.path.join(" > "))),
      ...line("Behind", finding.behind && sentence(finding.behind.text)),
      ...line("Who", finding.processes.length > 0 && culpritsText(finding)),
      ...line(
        "Measured",
        finding.measured.length > 0 &&
          el("div", "", ...finding.measured.map((each) => el("p", "", each))),
      ),
      ...line("Inferred", finding.inferred.map(sentence).join(" ")),
      ...line("Usual fix", finding.advice && sentence(finding.advice)),
    ),
  );
}

export function reachText(answer: Explanation, { state }: Scene): string {
  const { hosts, unlisted } = answer;
  const isFiltered = state.filters.some(([key]) => key !== "host");
  return [
    `Scanned ${spanText(parseSpan(answer), state.utc)}.`,
    hosts && hosts.scanned < hosts.count && `That was on ${hosts.scanned} of ${hosts.count} hosts.`,
    unlisted > 0 && `Weaker findings that are not listed: ${count(unlisted)}.`,
    isFiltered && "The scan ignores all filters but the host, and showing a finding clears them.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function listOf(answer: Explanation, { view, state }: Scene, select: Select): Child[] {
  const { findings, verdict, checked } = answer;
  const cardsOf = (some: Finding[]): Child[] =>
    some.map((finding) => cardOf(answer, finding, state.utc, select));
  const others = (title: string, signals: Signal[]): Child =>
    signals.length > 0 && el("p", "hint", `${title}: ${signals.map(titleOf).join("; ")}.`);
  const inside = findings.filter((finding) => isIn(view, finding));
  const outside = findings.filter((finding) => !isIn(view, finding));
  return [
    ...cardsOf(inside),
    !findings.length &&
      message(
        verdict === "saturated" ? "The CPUs were saturated all along" : "Nothing stands out",
        `no change was found in ${checked}`,
      ),
    outside.length > 0 && !inside.length && el("p", "hint", "No listed finding is in this view."),
    outside.length > 0 && el("h2", "", "Outside this view"),
    ...cardsOf(outside),
    others("All the time", answer.steady),
    others("Routine", answer.routine),
    others("As on most days", answer.as_usual),
  ];
}
