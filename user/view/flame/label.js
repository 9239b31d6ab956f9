// Shortens a name so that the function's own part survives, for the SVG's script and for the page
// of `flamelog serve`. This is the rule of view/core/name_fit.h, function for function.

const FEWEST_COLUMNS_TO_CUT = 3;
const STANDS_ALONE =
  /^(?!(cold|constprop|isra|llvm|lto_priv|part)(\.|$)|operator\(\)|func\d)([A-Za-z_$~(]|[^ -~])/;

/** @type {(text: string, columns: number) => number} */
function fittingLength(text, columns) {
  let length = 0;
  for (const character of text) {
    columns -= character < "\x80" || character === "…" ? 1 : 2;
    if (columns < 0) break;
    length += character.length;
  }
  return length;
}

/** @type {(text: string, columns: number) => string} */
function cutEnd(text, columns) {
  if (fittingLength(text, columns) === text.length) return text;
  if (columns < FEWEST_COLUMNS_TO_CUT) return "";
  return `${text.slice(0, fittingLength(text, columns - 1))}…`;
}

/** @type {(name: string, open: number) => number} */
function closingOf(name, open) {
  const closing = ">)]".charAt("<([".indexOf(name.charAt(open)));
  for (let at = open, depth = 0; closing && at < name.length; at++) {
    if (name[at] === name[open]) depth++;
    if (name[at] === closing && name[at - 1] !== "-" && !--depth) return at;
  }
  return -1;
}

/** @type {(name: string, at: number) => boolean} */
function followsName(name, at) {
  return (at > 0 && !" .:".includes(name.charAt(at - 1))) || name.endsWith("< <", at + 1);
}

/** @type {(name: string) => string} */
function withoutArguments(name) {
  let bare = "";
  for (let at = 0; at < name.length; at++) {
    const close = followsName(name, at) ? closingOf(name, at) : -1;
    bare += name.charAt(at);
    if (close > at + 1 && name[at + 1] !== "=") {
      bare += "…";
      at = close - 1;
    }
  }
  return bare;
}

/** @type {(name: string) => number[]} */
function findStarts(name) {
  const firstSpace = `${name} `.indexOf(" ");
  const starts = [0];
  for (let at = 1; at < name.length; at++) {
    const followsScope =
      name.endsWith("::", at) || (at <= firstSpace && "./\\".includes(name.charAt(at - 1)));
    if (followsScope && STANDS_ALONE.test(name.slice(at))) starts.push(at);
    if (name.startsWith("operator<", at) || name.startsWith("operator ", at)) break;
  }
  return starts;
}

/** @type {(name: string, kind: string, columns: number) => string} */
function fitName(name, kind, columns) {
  const isPlain = kind === "thread" || name.startsWith("[");
  if (isPlain || columns < FEWEST_COLUMNS_TO_CUT || fittingLength(name, columns) === name.length)
    return cutEnd(name, columns);
  const bare = withoutArguments(name);
  const starts = findStarts(bare);
  const own = starts[starts.length - 1];
  const file = `${bare} (`.indexOf(" (", own);
  for (const start of starts) {
    const room = columns - (start ? 1 : 0) - (file < bare.length ? 1 : 0);
    if (start + fittingLength(bare.slice(start), room) >= file)
      return cutEnd((start ? "…" : "") + bare.slice(start), columns);
  }
  return cutEnd(bare.slice(own), columns);
}

export { fitName };
