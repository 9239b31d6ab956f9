/** The timeline: its chart, and the pointer and keys that move through it. */
import { byId, onClick, onKeys } from "../base/dom";
import { duration, momentText, sentence } from "../base/format";
import { sampleQuery, type Scene } from "../base/scene";
import { clamp, floorTo, lengthOf } from "../base/span";
import { glide, update } from "../base/store";
import { attachBrush } from "./brush";
import { fineStepFor, type Buckets } from "./buckets";
import { Chart } from "./chart";
import { showLegend } from "./legend";
import { cleared, comparedWithBefore, nudged, panned, zoomed, zoomedToSelection } from "./moves";
import { placeOver } from "./ranges";
import { fillText, resolutionText, showStretches } from "./stretches";
import type { Tiles } from "./tiles";

const WHEEL_PIXELS_TO_DOUBLE = 400;

function timeAt(surface: HTMLElement, { view }: Scene, event: MouseEvent): number {
  const { left, width } = surface.getBoundingClientRect();
  return view.since + clamp((event.clientX - left) / width, 0, 1) * lengthOf(view);
}

function attachMoves(surface: HTMLElement, scene: () => Scene): void {
  const zoomIn = (): void => update(zoomed(scene(), 1 / 2));
  const zoomOut = (): void => update(zoomed(scene(), 2));
  const earlier = (): void => update(panned(scene(), -1 / 2));
  const later = (): void => update(panned(scene(), 1 / 2));
  onClick("zoom-in", zoomIn);
  onClick("zoom-out", zoomOut);
  onClick("earlier", earlier);
  onClick("later", later);
  onKeys(surface, {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    PageUp: earlier,
    PageDown: later,
    ArrowLeft: (event) => glide(nudged(scene(), -1, event.shiftKey)),
    ArrowRight: (event) => glide(nudged(scene(), 1, event.shiftKey)),
    Enter: () => update(zoomedToSelection(scene())),
    Escape: () => update(cleared(scene())),
    c: () => update(comparedWithBefore(scene())),
  });
  surface.addEventListener("dblclick", () => update(zoomedToSelection(scene())));
  surface.addEventListener("wheel", (event) => {
    const { deltaX, deltaY } = event;
    event.preventDefault();
    if (Math.abs(deltaX) > Math.abs(deltaY)) glide(panned(scene(), deltaX / surface.clientWidth));
    else
      glide(
        zoomed(scene(), 2 ** (deltaY / WHEEL_PIXELS_TO_DOUBLE), timeAt(surface, scene(), event)),
      );
  });
}

/** Says why the chart, or a part of it, is empty. */
function statusOf(tiles: Tiles, buckets: Buckets, { state, view }: Scene): string {
  if (tiles.failure) return sentence(tiles.failure.message);
  if (tiles.leavesOut(view))
    return "Thinned time is left out, since it lacks what the filters need";
  const kinds = new Set(buckets.fill.map(({ kind }) => kind));
  const hasSamples = [...buckets.series.values()].some((values) => values.some(Boolean));
  if (hasSamples || tiles.isLoading) return "";
  if (kinds.has("recorded"))
    return state.filters.length
      ? "No samples match the filters in this time"
      : "Recorded, and idle";
  return `${state.time === "cpu" ? "Nothing was" : "No waits were"} recorded in this time`;
}

function unitText({ unit }: Buckets, { state }: Scene): string {
  const shown = unit ?? (state.time === "cpu" ? "cores" : "threads");
  return shown === "cores" ? "CPU cores" : sentence(shown);
}

export function timeline(scene: () => Scene, tiles: Tiles): () => void {
  const surface = byId("brush");
  const chart = new Chart(byId("chart"));
  const retry = onClick("chart-retry", () => tiles.forgetFailures());
  let buckets: Buckets | undefined;
  let overview = "";
  let pointer: PointerEvent | null = null;

  function showPointed(): void {
    if (!buckets) return;
    const { view, state } = scene();
    const time = pointer && Math.min(timeAt(surface, scene(), pointer), view.until - 1);
    const index = time === null ? null : buckets.indexOf(time);
    const fill = index === null ? undefined : buckets.fill[index];
    showLegend(byId("legend"), buckets, index, tiles.isReading);
    byId("pointed-band").hidden = true;
    byId("chart-note").textContent = overview;
    if (time === null || !fill) return;
    const length = fill.kind === "recorded" ? fill.resolution : buckets.step;
    const since = floorTo(time, length);
    placeOver(view, { since, until: since + length }, byId("pointed-band"));
    byId("chart-note").textContent = `${momentText(since, state.utc)}, ${fillText(fill)}`;
  }

  function render(): void {
    const now = scene();
    buckets = tiles.want(now, fineStepFor(now.view, now.newestSlice), sampleQuery(now.state));
    const runs = buckets.runs();
    chart.draw(buckets, now.view, now.state.utc);
    showStretches(byId("stretches"), now.view, runs);
    overview = `${duration(lengthOf(now.view))} ${resolutionText(runs)}`.trim();
    byId("chart-unit").textContent = unitText(buckets, now);
    byId("timeline").ariaBusy = String(tiles.isLoading);
    const status = statusOf(tiles, buckets, now);
    byId("chart-status").hidden = !status;
    byId("chart-why").textContent = status;
    retry.hidden = !tiles.failure;
    showPointed();
  }

  attachBrush({ element: surface, timeAt: (event) => timeAt(surface, scene(), event) }, scene);
  attachMoves(surface, scene);
  for (const type of ["pointermove", "pointerleave"] as const)
    surface.addEventListener(type, (event) => {
      pointer = type === "pointermove" ? event : null;
      showPointed();
    });
  return render;
}
