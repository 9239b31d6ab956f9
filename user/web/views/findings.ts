/** What `explain` finds in the view: marks over the timeline, and a card for each. */
import { byId, el, fill, onClick } from "../base/dom";
import { around, type Scene } from "../base/scene";
import { warningList } from "../base/slot";
import { HOUR, lengthOf, overlap, overlaps, type Span } from "../base/span";
import { isSettled, update } from "../base/store";
import type { Explanation } from "../base/time_answers";
import { Marks, showUnscanned } from "../time/marks";
import { isIn, listOf, reachText } from "./finding_list";
import { Scan, hostsOf } from "./finding_scan";

/** Without blocks `explain` reads every file, so for a longer view it runs only when asked. */
const LONGEST_UNASKED = 6 * HOUR;

/** Shows one time of a finding. The scan saw no filter but the host, so any other could hide it. */
function show(scene: Scene, answer: Explanation | null, index: number, selection: Span): void {
  const finding = answer?.findings[index];
  if (!answer || !finding) return;
  const isPlain =
    overlaps(selection, scene.view) && 100 * lengthOf(selection) > lengthOf(scene.view);
  const time = finding.cause.endsWith("-waits") ? "wait" : "cpu";
  update({
    filters: answer.hosts ? [["host", finding.host]] : hostsOf(scene),
    time,
    idle: false,
    selection,
    view: isPlain ? scene.view : around(around(selection, scene.slice), scene.slice),
    baseline: null,
    live: false,
    zoom: "",
    sort: "",
    tab: "flame",
  });
}

export function findings(scene: () => Scene): () => void {
  const [warnings, reach, list] = [el("div", ""), el("p", "hint reach"), el("div", "scroller")];
  byId("findings-slot").append(el("div", "content", warnings, reach, list));
  const scan = new Scan(byId("findings-slot"), render);
  const marks = new Marks();
  let answer: Explanation | null = null;
  let listed = "";
  const select = (index: number, time: Span): void => show(scene(), answer, index, time);
  onClick("scan", () => update({ explain: true }));

  function showList(now: Scene): void {
    const inView = answer?.findings.map((finding) => isIn(now.view, finding)) ?? [];
    byId("finding-count").textContent = String(inView.filter(Boolean).length || "");
    reach.textContent = answer && reachText(answer, now);
    const look = JSON.stringify([answer, inView, now.state.utc]);
    if (look === listed) return;
    listed = look;
    fill(warnings, answer && warningList(answer.warnings));
    fill(list, ...(answer ? listOf(answer, now, select) : []));
  }

  function render(): void {
    const now = scene();
    const recorded = overlap(now.view, now.extent);
    const isWanted = now.state.explain || lengthOf(recorded) <= LONGEST_UNASKED;
    byId("findings-slot").hidden = !isWanted;
    byId("unscanned").hidden = isWanted;
    if (!isWanted) scan.rest();
    else if (isSettled()) scan.follow(now);
    const outcome = scan.outcomeFor(now);
    answer = outcome?.answer ?? null;
    marks.set(answer?.findings ?? [], now.state.utc, select);
    marks.place(now.view);
    const progress = scan.hasFailed ? "The scan for findings failed" : "Scanning for findings…";
    const why = isWanted ? progress : "Not scanned for findings";
    showUnscanned(now.view, recorded, outcome?.span ?? null, why);
    showList(now);
  }

  return render;
}
