/** The flame graph's tab: what is asked of the server, and the controls around the graph. */
import type { Flame } from "../base/answers";
import { address } from "../base/api";
import { byId, choices, el, fill, onClick, titled } from "../base/dom";
import { count, percent, rate, signed, weight } from "../base/format";
import { idOf, inAnyBuild, parseId } from "../base/identity";
import { diffQuery, rangeQuery, type Scene } from "../base/scene";
import { Slot, warningList } from "../base/slot";
import type { State } from "../base/state";
import { update } from "../base/store";
import { showName } from "../views/function_name";
import type { View } from "../views/view";
import { colorKey } from "./colors";
import { Frames, ROOT } from "./frames";
import { Graph } from "./graph";

/** The first limit is more than a screen can show. The second is requested on zooming in. */
const FRAMES_AT_FIRST = 10_000;
const FRAMES_IN_DETAIL = 100_000;

const hasIpc = ({ archive, state }: Scene): boolean =>
  state.time === "cpu" &&
  archive.counters.includes("cycles") &&
  archive.counters.includes("instructions");

function flameAddress(scene: Scene, frames: number, search = ""): string {
  const { reverse, color } = scene.state;
  const sides = diffQuery(scene);
  return sides
    ? address("api/diff/flame", sides, { frames, search, reverse })
    : address("api/flame", rangeQuery(scene), {
        frames,
        search,
        reverse,
        color: hasIpc(scene) && color,
      });
}

/** Returns the ID of the function to mark, as this graph knows it, or else the typed search. */
function searchOf({ find, search, baseline }: State): string {
  const func = parseId(find);
  return func ? idOf(baseline ? inAnyBuild(func) : func) : search;
}

function totalsText({ all, unit, samples, weight: total }: Flame): string {
  if (!all) return `${count(samples)} samples, ${weight(total, unit)}`;
  return `${rate(all.base)} → ${rate(all.new)} ${unit} (${signed(all.new - all.base)})`;
}

function showKey(frames: Frames): void {
  const entries = colorKey(frames).map(([label, color]) => {
    const swatch = el("i", "swatch");
    swatch.style.background = color;
    return el("span", "entry", swatch, label);
  });
  fill(byId("flame-key"), ...entries);
}

function showMatched(answer: Flame | null): void {
  const sides = answer?.all ? " of both ranges" : "";
  const matched = answer?.matched;
  fill(
    byId("matched-share"),
    matched && titled(`${count(matched.samples)} samples`, el("b", "", percent(matched.share))),
    matched && `${sides} matched`,
  );
}

export function flamePanel(scene: () => Scene): View {
  let frames: Frames | null = null;
  let matches: { search: string; of: Frames; counts: Uint32Array } | null = null;
  /** The overview's address, once it is known to leave frames out. */
  let cutOverview = "";
  let asked = "";

  const showCallsOf = (frame: number): void => {
    if (frames && frame !== ROOT) update({ tab: "functions", fn: idOf(frames.functionOf(frame)) });
  };
  const graph = new Graph({
    zoomTo: (frame) => update({ zoom: frames?.pathOf(frame) }),
    showCallsOf,
  });
  const slot = new Slot<Flame>(
    byId("flame-slot"),
    (answer) => {
      frames = answer && new Frames(answer);
      if (answer?.cut && asked === flameAddress(scene(), FRAMES_AT_FIRST)) cutOverview = asked;
      fill(byId("flame-warnings"), answer && warningList(answer.warnings));
      byId("flame-totals").textContent = answer && totalsText(answer);
      render();
    },
    "No samples here",
  );
  const matched = new Slot<Flame>(byId("matched"), showMatched);
  const reverse = onClick("reverse", () => update({ reverse: !scene().state.reverse, zoom: "" }));
  const reset = onClick("reset-zoom", () => update({ zoom: "" }));
  const calls = onClick("show-calls", () => showCallsOf(frames?.find(scene().state.zoom) ?? ROOT));
  onClick("clear-found", () => update({ find: "" }));
  const showColor = choices(byId("color"), { kind: "Kind", ipc: "IPC" }, (color) =>
    update({ color }),
  );

  function load(now: Scene): void {
    const overview = flameAddress(now, FRAMES_AT_FIRST);
    const detail = flameAddress(now, FRAMES_IN_DETAIL);
    const wantsDetail = asked === detail || (now.state.zoom && cutOverview === overview);
    asked = wantsDetail ? detail : overview;
    slot.load(asked);
    const search = searchOf(now.state);
    byId("matched").hidden = !search;
    if (search) matched.load(flameAddress(now, 1, search));
    else matched.rest();
  }

  function render(): void {
    const now = scene();
    const { color, baseline } = now.state;
    const search = searchOf(now.state);
    const found = parseId(now.state.find);
    if (now.state.tab !== "flame") return;
    load(now);
    reverse.ariaPressed = String(now.state.reverse);
    byId("color").hidden = Boolean(baseline) || !hasIpc(now);
    showColor(color);
    byId("found").hidden = !found;
    if (found) showName(byId("found-name"), found);
    const zoom = frames?.find(now.state.zoom) ?? ROOT;
    reset.hidden = calls.hidden = zoom === ROOT;
    if (!frames) return;
    if (search && (matches?.search !== search || matches.of !== frames))
      matches = { search, of: frames, counts: frames.matchesBefore(search) };
    showKey(frames);
    byId("flame-cut").textContent = frames.answer.cut
      ? `The widest ${count(frames.count - 1)} frames`
      : `${count(frames.count - 1)} frames`;
    graph.show(frames, zoom, search && matches ? matches.counts : null);
  }

  return {
    render,
    rest() {
      slot.rest();
      matched.rest();
    },
  };
}
