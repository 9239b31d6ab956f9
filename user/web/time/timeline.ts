/** The timeline: its chart, and the pointer and keys that move through it. */
import { button, byId, fill, onClick, onKeys } from "../base/dom";
import { clockOf, dateOf, duration, sentence } from "../base/format";
import { sampleQuery, type Scene } from "../base/scene";
import { clamp, lengthOf } from "../base/span";
import { glide, update } from "../base/store";
import { attachBrush } from "./brush";
import { stepFor, type Buckets } from "./buckets";
import { Chart } from "./chart";
import { showLegend } from "./legend";
import { cleared, comparedWithBefore, nudged, panned, zoomed, zoomedToSelection } from "./moves";
import { placeOver } from "./ranges";
import { Tiles } from "./tiles";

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

export function timeline(scene: () => Scene): () => void {
  const surface = byId("brush");
  const chart = new Chart(byId("chart"));
  const tiles = new Tiles(render);
  const retry = button("Try again", () => tiles.forgetFailures(), "link");
  let buckets: Buckets | undefined;
  let pointer: PointerEvent | null = null;

  function showPointed(): void {
    if (!buckets) return;
    const { view, state } = scene();
    const index = pointer && buckets.indexOf(timeAt(surface, scene(), pointer));
    const span =
      index === null ? null : { since: buckets.timeOf(index), until: buckets.timeOf(index + 1) };
    placeOver(view, span, byId("pointed-band"));
    showLegend(byId("legend"), buckets, index);
    const place = span
      ? `${dateOf(span.since, state.utc)} ${clockOf(span.since, state.utc)}`
      : `${duration(lengthOf(view))} in steps of ${duration(buckets.step)}`;
    const thinned = buckets.grain ? `, thinned to sums of ${duration(buckets.grain)}` : "";
    byId("chart-note").textContent = place + thinned;
  }

  function render(): void {
    const now = scene();
    buckets = tiles.want(now, stepFor(now.view, now.slice), sampleQuery(now.state));
    chart.draw(buckets, now.view, now.state.utc);
    byId("chart-unit").textContent =
      buckets.unit === "cores" ? "CPU cores" : sentence(buckets.unit);
    byId("timeline").ariaBusy = String(tiles.isLoading);
    const { failure, isLoading } = tiles;
    const isBlank = !isLoading && !buckets.series.size;
    if (failure) fill(byId("chart-status"), sentence(failure.message), " ", retry);
    else fill(byId("chart-status"), isBlank && "No samples in this time");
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
