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

/** False in the middle of a gesture, when the state is about to change again. */
export const isSettled = (): boolean => settled;

function change(patch: Partial<State>, isFinal: boolean): void {
  clearTimeout(glideTimer);
  state = { ...state, ...patch };
  settled = isFinal;
}

/** A step that Back undoes. */
export function update(patch: Partial<State>): void {
  change(patch, true);
  linkProblems.length = 0;
  if (stateHash(state) !== location.hash) history.pushState(null, "", stateHash(state));
  listener();
}

/** A change that the page makes by itself, which is no step in the history. */
export function amend(patch: Partial<State>): void {
  state = { ...state, ...patch };
  if (settled) history.replaceState(null, "", stateHash(state));
}

/** Part of a drag, which an update ends. */
export function preview(patch: Partial<State>): void {
  change(patch, false);
  listener();
}

/** Part of typing or of turning the wheel, which a pause ends. */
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

/** Resolves once the state is that of the address. */
export function watchState(onChange: () => void): Promise<void> {
  listener = onChange;
  addEventListener("popstate", () => void followLink());
  return followLink();
}
