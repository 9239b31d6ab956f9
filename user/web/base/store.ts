/** Keeps the state, and keeps the browser's history in step with it. */
import { withPlainTimes } from "./link_times";
import { parseState, stateHash, type Filter, type State } from "./state";
import { takeTokenFromAddress } from "./token";

const GLIDE_ENDS_AFTER_MS = 250;

export const linkProblems: string[] = [];
let state = parseState("");
let settled = true;
let glideTimer = 0;
let listener: () => void = () => undefined;

export const current = (): State => state;

/** Returns false in the middle of a gesture, when the state is about to change again. */
export const isSettled = (): boolean => settled;

function change(patch: Partial<State>, isFinal: boolean): void {
  clearTimeout(glideTimer);
  state = { ...state, ...patch };
  settled = isFinal;
}

/** Changes the state, and adds an entry to the history so that Back undoes the change. */
export function update(patch: Partial<State>): void {
  change(patch, true);
  linkProblems.length = 0;
  if (stateHash(state) !== location.hash) history.pushState(null, "", stateHash(state));
  listener();
}

/** Changes the state without redrawing, and without adding an entry to the history. */
export function amend(patch: Partial<State>): void {
  state = { ...state, ...patch };
  if (settled && stateHash(state) !== location.hash)
    history.replaceState(null, "", stateHash(state));
}

/** Changes the state during a drag. The caller ends the drag by calling `update`. */
export function preview(patch: Partial<State>): void {
  change(patch, false);
  listener();
}

/** Changes the state during typing or scrolling. A pause adds the entry to the history. */
export function glide(patch: Partial<State>): void {
  preview(patch);
  glideTimer = setTimeout(() => update({}), GLIDE_ENDS_AFTER_MS);
}

export function addFilter(key: Filter, value: string, patch: Partial<State> = {}): void {
  const isReplaced = ([oldKey, oldValue]: readonly string[]): boolean =>
    oldKey === key && (oldValue === value || key === "event" || key === "mode");
  const kept = state.filters.filter((filter) => !isReplaced(filter));
  update({ ...patch, filters: [...kept, [key, value]] });
}

async function followLink(): Promise<void> {
  takeTokenFromAddress();
  linkProblems.length = 0;
  change(parseState(await withPlainTimes(location.hash, linkProblems), linkProblems), true);
  listener();
}

/** Calls `onChange` after each change. It resolves once the address has first been read. */
export function watchState(onChange: () => void): Promise<void> {
  listener = onChange;
  addEventListener("popstate", () => void followLink());
  return followLink();
}
