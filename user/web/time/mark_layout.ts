/** Lays out labels in one row, so that none covers another. All lengths are in pixels. */
import { clamp } from "../base/span";

/** style/timeline.css gives this width to a label that has only its number. */
const NUMBER_WIDTH = 22;
const LETTER_WIDTH = 7;
const GAP = 2;
const LEAST_TITLE_WIDTH = 50;
/** Any further from its time, and a label would seem to be about another. */
const MOST_SHIFT = 3 * (NUMBER_WIDTH + GAP);

export interface Wish {
  readonly x: number;
  readonly letters: number;
}

export interface Box {
  left: number;
  right: number;
  hasTitle: boolean;
  /** The title took room to the left of the number's place. */
  isLeftward: boolean;
}

function placeNumber(x: number, taken: Box[], width: number): Box | undefined {
  const isFree = (left: number): boolean =>
    left >= 0 &&
    left + NUMBER_WIDTH <= width &&
    taken.every((box) => left >= box.right + GAP || left + NUMBER_WIDTH + GAP <= box.left);
  const beside = taken.flatMap((box) => [box.right + GAP, box.left - GAP - NUMBER_WIDTH]);
  const [left] = [clamp(Math.round(x), 0, width - NUMBER_WIDTH), ...beside]
    .filter((each) => Math.abs(each - x) <= MOST_SHIFT && isFree(each))
    .sort((a, b) => Math.abs(a - x) - Math.abs(b - x));
  if (left === undefined) return undefined;
  return { left, right: left + NUMBER_WIDTH, hasTitle: false, isLeftward: false };
}

function widenForTitle(box: Box, letters: number, taken: Box[], width: number): void {
  const wanted = (letters + 1) * LETTER_WIDTH;
  const starts = taken.filter(({ left }) => left > box.left).map(({ left }) => left - GAP);
  const ends = taken.filter(({ left }) => left < box.left).map(({ right }) => right + GAP);
  const after = Math.min(Math.min(width, ...starts) - box.right, wanted);
  const before = Math.min(box.left - Math.max(0, ...ends), wanted);
  box.hasTitle = Math.max(before, after) >= Math.min(LEAST_TITLE_WIDTH, wanted);
  if (!box.hasTitle) return;
  box.isLeftward = before > after;
  if (box.isLeftward) box.left -= before;
  else box.right += after;
}

/**
 * Returns a box for each wish that finds room. Earlier wishes choose first, and all numbers are
 * placed before any title.
 */
export function layOutLabels(wishes: Wish[], width: number): (Box | undefined)[] {
  const taken: Box[] = [];
  const boxes = wishes.map(({ x }) => {
    const box = placeNumber(x, taken, width);
    if (box) taken.push(box);
    return box;
  });
  wishes.forEach(({ letters }, index) => {
    const box = boxes[index];
    if (box) widenForTitle(box, letters, taken, width);
  });
  return boxes;
}
