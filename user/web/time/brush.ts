/**
 * Handles drags over time. The first drag makes the selection, and one that starts outside the
 * selection makes the baseline.
 */
import type { Scene } from "../base/scene";
import { contains, lengthOf, type Span } from "../base/span";
import { preview, update } from "../base/store";
import { movedBy, snapped } from "./moves";

const EDGE_PIXELS = 5;
const LEAST_DRAG_PIXELS = 4;

export interface Surface {
  readonly element: HTMLElement;
  timeAt(event: PointerEvent): number;
  /** If a surface defines this, a drag on it always makes a new range and never moves one. */
  rangeBetween?(one: number, other: number): Span;
}

interface Grip {
  readonly key: "selection" | "baseline";
  readonly cursor: string;
  readonly rangeAt: (time: number) => Span;
}

function gripOnRange(scene: Scene, key: Grip["key"], time: number, reach: number): Grip | null {
  const span = scene.state[key];
  if (!span) return null;
  const isNear = (edge: number): boolean =>
    Math.abs(time - edge) < Math.min(reach, lengthOf(span) / 3);
  for (const [edge, fixed] of [
    [span.since, span.until],
    [span.until, span.since],
  ] as const)
    if (isNear(edge))
      return { key, cursor: "ew-resize", rangeAt: (to) => snapped(scene, fixed, to) };
  if (!contains(span, time)) return null;
  return { key, cursor: "grab", rangeAt: (to) => movedBy(scene, span, to - time) };
}

function gripAt(surface: Surface, scene: Scene, event: PointerEvent): Grip {
  const time = surface.timeAt(event);
  const reach = (EDGE_PIXELS * lengthOf(scene.view)) / surface.element.clientWidth;
  const { selection } = scene.state;
  const fresh: Grip = {
    key: selection && !contains(selection, time) && !event.shiftKey ? "baseline" : "selection",
    cursor: "crosshair",
    rangeAt: (to) => surface.rangeBetween?.(time, to) ?? snapped(scene, time, to),
  };
  if (surface.rangeBetween || event.shiftKey) return fresh;
  return (
    gripOnRange(scene, "selection", time, reach) ??
    gripOnRange(scene, "baseline", time, reach) ??
    fresh
  );
}

export function attachBrush(surface: Surface, scene: () => Scene): void {
  const { element } = surface;
  let drag: { grip: Grip; start: PointerEvent; hasMoved: boolean } | null = null;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    drag = { grip: gripAt(surface, scene(), event), start: event, hasMoved: false };
  });
  element.addEventListener("pointermove", (event) => {
    element.style.cursor = (drag?.grip ?? gripAt(surface, scene(), event)).cursor;
    if (!drag) return;
    const { grip, start } = drag;
    drag.hasMoved ||= Math.hypot(event.x - start.x, event.y - start.y) >= LEAST_DRAG_PIXELS;
    if (drag.hasMoved) preview({ [grip.key]: grip.rangeAt(surface.timeAt(event)) });
  });
  element.addEventListener("lostpointercapture", () => {
    if (drag?.hasMoved) update({});
    else if (drag?.grip.cursor === "crosshair") update({ selection: null, baseline: null });
    drag = null;
  });
}
