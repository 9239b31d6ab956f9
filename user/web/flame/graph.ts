/** The canvas of the flame graph, and the pointer and keys that move over it. */
import { byId, fill, onKeys } from "../base/dom";
import { clamp } from "../base/span";
import { detailsOf } from "./details";
import { ROOT, type Frames } from "./frames";
import { layOut, type Box } from "./layout";
import { ROW_HEIGHT, paint, type Picture } from "./paint";

const TIP_GAP = 14;
const CALLERS_IN_SIGHT = 2;

interface Actions {
  zoomTo(frame: number): void;
  showCallsOf(frame: number): void;
}

export class Graph {
  readonly #scroller = byId("flame-scroller");
  readonly #sheet = byId("flame-sheet");
  readonly #canvas = byId("flame-canvas", HTMLCanvasElement);
  readonly #highlight = byId("flame-highlight");
  readonly #tip = byId("flame-tip");
  #picture: Picture | null = null;
  #cursor = ROOT;

  constructor(actions: Actions) {
    const scroller = this.#scroller;
    scroller.addEventListener("scroll", () => this.#paint());
    this.#sheet.addEventListener("pointermove", (event) => this.#point(this.#boxAt(event), event));
    this.#sheet.addEventListener("pointerleave", () => this.#point(undefined));
    scroller.addEventListener("blur", () => this.#point(undefined));
    this.#sheet.addEventListener("click", (event) => {
      const box = this.#boxAt(event);
      if (!box) return;
      if (event.shiftKey) actions.showCallsOf(box.frame);
      else actions.zoomTo(box.frame);
    });
    onKeys(scroller, {
      ArrowUp: () => this.#moveTo(this.#picture?.frames.parentOf(this.#cursor)),
      ArrowDown: () => this.#moveTo(this.#widestChild()),
      ArrowLeft: () => this.#moveTo(this.#neighbour(-1)),
      ArrowRight: () => this.#moveTo(this.#neighbour(1)),
      Enter: () => actions.zoomTo(this.#cursor),
      Escape: () => actions.zoomTo(ROOT),
      f: () => actions.showCallsOf(this.#cursor),
    });
  }

  show(frames: Frames, zoom: number, matches: Uint32Array | null): void {
    const before = this.#picture;
    const depth = frames.depthOf(zoom);
    const rows = layOut(frames, zoom, this.#sheet.clientWidth);
    this.#picture = { frames, zoom, rows, matches };
    this.#sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
    if (frames !== before?.frames || zoom !== before.zoom) {
      this.#cursor = zoom;
      this.#point(undefined);
    }
    if (depth !== before?.frames.depthOf(before.zoom))
      this.#scroller.scrollTop = (depth - CALLERS_IN_SIGHT) * ROW_HEIGHT;
    this.#paint();
  }

  #paint(): void {
    const height = Math.min(this.#scroller.clientHeight, this.#sheet.clientHeight);
    this.#canvas.style.height = `${height}px`;
    if (this.#picture) paint(this.#canvas, this.#picture, this.#scroller.scrollTop);
  }

  #scrollTo(depth: number): void {
    const { scrollTop, clientHeight } = this.#scroller;
    const top = depth * ROW_HEIGHT;
    this.#scroller.scrollTop = clamp(scrollTop, top + 2 * ROW_HEIGHT - clientHeight, top);
  }

  #boxAt(event: MouseEvent): Box | undefined {
    const { left, top } = this.#sheet.getBoundingClientRect();
    const x = event.clientX - left;
    const row = this.#picture?.rows[Math.floor((event.clientY - top) / ROW_HEIGHT)];
    return row?.find((box) => !box.isSliver && box.x <= x && x < box.x + box.width);
  }

  #boxesAt(depth: number): Box[] {
    return this.#picture?.rows[depth]?.filter((box) => !box.isSliver) ?? [];
  }

  #neighbour(direction: number): number | undefined {
    const row = this.#boxesAt(this.#picture?.frames.depthOf(this.#cursor) ?? 0);
    return row[row.findIndex((box) => box.frame === this.#cursor) + direction]?.frame;
  }

  #widestChild(): number | undefined {
    const frames = this.#picture?.frames;
    return this.#boxesAt((frames?.depthOf(this.#cursor) ?? 0) + 1)
      .filter((box) => frames?.parentOf(box.frame) === this.#cursor)
      .sort((a, b) => b.width - a.width)[0]?.frame;
  }

  #moveTo(frame: number | undefined): void {
    this.#cursor = frame ?? this.#cursor;
    const depth = this.#picture?.frames.depthOf(this.#cursor) ?? 0;
    const box = this.#boxesAt(depth).find((each) => each.frame === this.#cursor);
    this.#scrollTo(depth);
    const { left, top } = this.#sheet.getBoundingClientRect();
    this.#point(box, { clientX: left + (box?.x ?? 0), clientY: top + (depth + 0.5) * ROW_HEIGHT });
  }

  #point(box: Box | undefined, at = { clientX: 0, clientY: 0 }): void {
    const tip = this.#tip;
    this.#highlight.hidden = tip.hidden = !box;
    if (!box || !this.#picture) return;
    const { frames } = this.#picture;
    Object.assign(this.#highlight.style, {
      left: `${box.x}px`,
      top: `${frames.depthOf(box.frame) * ROW_HEIGHT}px`,
      width: `${box.width}px`,
      height: `${ROW_HEIGHT - 1}px`,
    });
    fill(tip, ...detailsOf(frames, box.frame));
    const below = at.clientY + TIP_GAP;
    const fitsBelow = below + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.min(at.clientX + TIP_GAP, innerWidth - tip.offsetWidth - TIP_GAP)}px`;
    tip.style.top = `${fitsBelow ? below : at.clientY - TIP_GAP - tip.offsetHeight}px`;
  }
}
