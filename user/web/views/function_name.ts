/** Shows a function's name in the room that it has, shortened as in the flame graph. */
import { fitName } from "../../view/flame/label.js";
import type { Func } from "../base/answers";
import { el } from "../base/dom";

const LETTERS_MEASURED = 100;

const shown = new WeakMap<Element, Func>();
let letterWidth = 0;

export const originOf = ({ kind, dso }: Func): string => (dso ? `${kind}, ${dso}` : kind);

function measureLetter(): number {
  const sample = el("span", "symbol ruler", "m".repeat(LETTERS_MEASURED));
  document.body.append(sample);
  const { width } = sample.getBoundingClientRect();
  sample.remove();
  return width / LETTERS_MEASURED;
}

function fit(element: Element, width: number): void {
  const func = shown.get(element);
  letterWidth ||= measureLetter();
  if (func && width) element.textContent = fitName(func.symbol, func.kind, width / letterWidth);
}

const watcher = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries)
    if (target.isConnected) fit(target, contentRect.width);
    else watcher.unobserve(target);
});

/** Keeps the name fitted to the element, whose width must not depend on its text. */
export function showName<T extends HTMLElement>(element: T, func: Func): T {
  shown.set(element, func);
  element.classList.add("symbol", "fitted");
  element.textContent = func.symbol;
  element.title = `${func.symbol}\n${originOf(func)}`;
  // Watching it anew reports its size again.
  watcher.unobserve(element);
  watcher.observe(element);
  return element;
}
