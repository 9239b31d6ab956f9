/** What `explain` finds in the view: marks over the timeline, and a card for each. */
import type { Explanation, Finding, Signal } from "../base/answers";
import { address, spanQuery, type Query } from "../base/api";
import { button, byId, el, fill, onClick, type Child } from "../base/dom";
import { duration, figure, sentence, spanText } from "../base/format";
import { around, type Scene } from "../base/scene";
import { message } from "../base/slot";
import { HOUR, MINUTE, floorTo, lengthOf, overlap, overlaps, parseSpan } from "../base/span";
import { widenTo, type Span } from "../base/span";
import { spentAs } from "../base/state";
import { current, isSettled, update } from "../base/store";
import { markOf, placeMarks, type Mark } from "../time/marks";
import { AnswerView } from "./answer_view";
import { culpritsText } from "./names";

/** Without blocks `explain` reads every file, so for a longer view it runs only when asked. */
const LONGEST_UNASKED = 6 * HOUR;
const REFRESH = 2 * MINUTE;
const MOST = 20;

const titleOf = ({ title, subject }: Signal): string =>
  sentence(title) + (subject ? `: ${subject}` : "");

const hostsOf = ({ state }: Scene): Query => state.filters.filter(([key]) => key === "host");

/** Returns the time to search: whole hours, so that small moves do not change the findings. */
function scanOf({ view, extent, archive }: Scene): Span {
  const hours = widenTo(overlap(view, extent), HOUR);
  if (!archive.growing || hours.until <= extent.until) return hours;
  // Moving the end every few minutes changes the address, which refreshes the findings.
  return { since: hours.since, until: floorTo(extent.until, REFRESH) + REFRESH };
}

function select(scene: Scene, finding: Finding): void {
  const selection = parseSpan(finding);
  const isPlain =
    overlaps(selection, scene.view) && 100 * lengthOf(selection) > lengthOf(scene.view);
  const view = isPlain ? scene.view : around(around(selection, scene.slice), scene.slice);
  const time = finding.cause.endsWith("-waits") ? "wait" : "cpu";
  update({
    ...spentAs(scene.state, time),
    idle: false,
    selection,
    view,
    baseline: null,
    live: false,
    zoom: "",
    tab: "flame",
  });
}

function cardOf(scene: () => Scene, finding: Finding, index: number): HTMLElement {
  const span = parseSpan(finding);
  const line = (label: string, text: Child): Child[] =>
    text ? [el("dt", "", label), el("dd", "", text)] : [];
  const { level, usual, unit } = finding;
  return el(
    "article",
    "finding",
    el(
      "header",
      "",
      el("span", "rank", String(index + 1)),
      el("h2", "", titleOf(finding)),
      el("span", "hint", `${spanText(span, current().utc)} (${duration(lengthOf(span))})`),
      finding.ongoing && el("strong", "", "Still going on"),
      button("Show its flame graph", () => select(scene(), finding)),
    ),
    el(
      "dl",
      "",
      ...line("Level", `${figure(level)} ${unit}, usually ${figure(usual)}`),
      ...line(
        "Also at",
        finding.times
          .filter(({ since }) => since !== finding.since)
          .map((time) => spanText(parseSpan(time), current().utc))
          .join("; "),
      ),
      ...line("Also then", finding.changes.map(({ text }) => text).join("; ")),
      ...line("Service", finding.service),
      ...line("Function", finding.function && el("bdi", "symbol", finding.function)),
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

export function findings(scene: () => Scene): () => void {
  let marks: Mark[] = [];
  /**
   * The marks stay while a view is too long to search, but are hidden if the host filter differs
   * from the one that they were found with.
   */
  let askedHosts = "";
  let markedHosts = "";
  onClick("scan", () => update({ explain: true }));

  function build({
    findings: all,
    verdict,
    checked,
    steady,
    routine,
    as_usual,
  }: Explanation): Child[] {
    const others = (title: string, signals: Signal[]): Child =>
      signals.length > 0 && el("p", "hint", `${title}: ${signals.map(titleOf).join("; ")}.`);
    return [
      el(
        "div",
        "scroller",
        ...all.map((finding, index) => cardOf(scene, finding, index)),
        !all.length &&
          message(
            verdict === "saturated" ? "The CPUs were saturated all along" : "Nothing stands out",
            `no change was found in ${checked}`,
          ),
        others("All the time", steady),
        others("Routine", routine),
        others("As on most days", as_usual),
      ),
    ];
  }

  function showMarks(): void {
    const areOfOthers = markedHosts !== JSON.stringify(hostsOf(scene()));
    byId("marks").hidden = areOfOthers;
    placeMarks(scene().view, marks);
    byId("finding-count").textContent = marks.length && !areOfOthers ? String(marks.length) : "";
  }

  const view = new AnswerView<Explanation>(byId("findings-slot"), "No samples here", build);
  view.onAnswer = (answer) => {
    const all = answer?.findings ?? [];
    marks = all.map((finding, index) => markOf(finding, index + 1, () => select(scene(), finding)));
    markedHosts = askedHosts;
    fill(byId("marks"), ...marks.map(({ element }) => element).reverse());
    showMarks();
  };

  return () => {
    const now = scene();
    const length = lengthOf(overlap(now.view, now.extent));
    const isWanted = now.state.explain || length <= LONGEST_UNASKED;
    byId("findings-slot").hidden = !isWanted;
    byId("unscanned").hidden = isWanted;
    showMarks();
    if (!isWanted) return view.rest();
    const span = length > 0 ? scanOf(now) : now.view;
    if (!isSettled()) return;
    askedHosts = JSON.stringify(hostsOf(now));
    view.load(address("api/explain", [...spanQuery(span), ...hostsOf(now)], { limit: MOST }));
  };
}
