/**
 * How the page tells the server which thing it means. A function goes by an ID, as in
 * analysis/core/function_id.h, because many functions share a name.
 */
import { KINDS, type Func } from "./answers";

export const idOf = ({ kind, dso, symbol }: Func): string =>
  (dso === undefined ? [kind, symbol] : [kind, dso, symbol]).join(";");

/** Returns null for a text that is no ID. */
export function parseId(id: string): Func | null {
  const [, word, dso, symbol = ""] = /^(\w+);(?:(.*);)?([^;]*)$/.exec(id) ?? [];
  const kind = KINDS.find((each) => each === word);
  return kind ? { kind, dso, symbol } : null;
}

/** Returns the function as a diff has it: in any file, and with no address for a name. */
export const inAnyBuild = ({ kind, symbol }: Func): Func => ({
  kind,
  symbol: symbol.replace(/^(\[.*)\+0x[^+]*\]$/, "$1]"),
});

/** Returns the server's test for a search, which is an ID or a part of a function's name. */
export function matcherOf(search: string): (func: Func) => boolean {
  const wanted = parseId(search);
  if (wanted?.dso !== undefined) return (func) => idOf(func) === search;
  if (wanted)
    return (func) =>
      func.kind === wanted.kind && [func.symbol, inAnyBuild(func).symbol].includes(wanted.symbol);
  const pattern = new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
  return ({ kind, symbol }) => kind !== "thread" && pattern.test(symbol);
}

/** Returns the glob that matches this name and no other. */
export const globOf = (name: string): string => name.replace(/[*?[\\]/g, "\\$&");
