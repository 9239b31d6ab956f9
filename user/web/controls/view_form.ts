/** The boxes that show the view's ends, and take new ones. */
import { byId } from "../base/dom";
import { wallTime } from "../base/format";
import type { Scene } from "../base/scene";
import { SECOND, floorTo, type Span } from "../base/span";
import { update } from "../base/store";
import { momentsShowing, offsetAt } from "../base/zone";

const YEAR_2200 = Date.UTC(2200, 0);

/**
 * Returns the moments that a box may mean, the likeliest first. A box drops the milliseconds and
 * the offset, so one that was not edited still means the moment that it was filled with.
 */
function momentsOf(box: HTMLInputElement, filledWith: number, utc: boolean): number[] {
  const reading = Date.parse(`${box.value}Z`);
  if (reading === floorTo(filledWith + offsetAt(filledWith, utc), SECOND)) return [filledWith];
  const distance = (time: number): number => Math.abs(time - filledWith);
  return momentsShowing(reading, utc).sort((a, b) => distance(a) - distance(b));
}

/** Returns the view that the boxes mean, or what is wrong with them. */
function readBoxes(
  from: HTMLInputElement,
  to: HTMLInputElement,
  filledWith: Span,
  utc: boolean,
): Span | string {
  if (!from.value || !to.value) return "Give a whole date and time in both boxes.";
  const isInReach = ({ valueAsNumber: time }: HTMLInputElement): boolean =>
    time >= 0 && time < YEAR_2200;
  if (![from, to].every(isInReach)) return "Give a year from 1970 to 2199.";
  const ends = momentsOf(to, filledWith.until, utc);
  const views = momentsOf(from, filledWith.since, utc).flatMap((since) =>
    ends.map((until) => ({ since: Math.max(since, 0), until })),
  );
  if (!views.length) return "The clocks skipped that time.";
  return views.find(({ since, until }) => since < until) ?? "The end must be after the start.";
}

export function viewForm(scene: () => Scene): () => void {
  const form = byId("view-form");
  const from = byId("from", HTMLInputElement);
  const to = byId("to", HTMLInputElement);
  const problem = byId("view-problem");
  let filled = { view: { since: 0, until: 0 }, utc: false };
  let isEdited = false;

  form.addEventListener("input", () => {
    isEdited = true;
    problem.textContent = "";
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const view = readBoxes(from, to, filled.view, filled.utc);
    isEdited = typeof view === "string";
    if (typeof view === "string") problem.textContent = view;
    else update({ view, live: false, selection: null, baseline: null });
  });

  return () => {
    const { view, state } = scene();
    const now = { view, utc: state.utc };
    const wasMoved = !state.live && JSON.stringify(now) !== JSON.stringify(filled);
    // New samples must not undo what is being typed.
    if (isEdited && !wasMoved && form.contains(document.activeElement)) return;
    filled = now;
    isEdited = false;
    problem.textContent = "";
    for (const [box, time] of [
      [from, view.since],
      [to, view.until],
    ] as const) {
      const text = wallTime(time, state.utc).slice(0, 19);
      if (box.valueAsNumber !== Date.parse(`${text}Z`)) box.value = text;
    }
  };
}
