// Zoom, search and details for the flame graph that flame_svg.c writes.
import { fitName } from "./label.js";

/**
 * @typedef {object} Frame
 * @property {Element} group
 * @property {string} name
 * @property {string} kind
 * @property {string} details
 * @property {number} start
 * @property {number} size
 * @property {number} depth
 */

const MARGIN = 10;
const CHARACTER_WIDTH = 7.3;

/** @type {(id: string) => Element} */
const element = (id) => /** @type {Element} */ (document.getElementById(id));

const picture = element("picture");
const total = Number(picture.getAttribute("data-total"));
const fullWidth = Number(picture.getAttribute("width")) - 2 * MARGIN;

/** @type {Map<EventTarget | null, Frame>} */
const graph = new Map();
for (const group of element("frames").children) {
  const [start, size, depth] = (group.getAttribute("data-span") ?? "").split(" ").map(Number);
  const [name, details] = (group.children[0].textContent ?? "").split("\n");
  graph.set(group, { group, name, kind: group.classList[0], details, start, size, depth });
}

const whole = { start: 0, size: total, depth: 0 };
let view = whole;
let query = "";

/** @type {(frame: Frame, width: number) => string} */
const label = ({ name, kind }, width) => fitName(name, kind, (width - 6) / CHARACTER_WIDTH);

function showReset() {
  element("reset").setAttribute("visibility", view !== whole || query ? "visible" : "hidden");
}

/** @type {(target: typeof whole) => void} */
function zoom(target) {
  view = target;
  for (const frame of graph.values()) {
    const start = Math.max(frame.start, view.start);
    const end = Math.min(frame.start + frame.size, view.start + view.size);
    frame.group.classList.toggle("hidden", end <= start);
    frame.group.classList.toggle("ancestor", frame.depth < view.depth);
    if (end <= start) continue;
    const x = MARGIN + (fullWidth * (start - view.start)) / view.size;
    const width = (fullWidth * (end - start)) / view.size;
    const [, box, text] = frame.group.children;
    box.setAttribute("x", String(x));
    box.setAttribute("width", String(width));
    text.setAttribute("x", String(x + 3));
    text.textContent = label(frame, width);
  }
  showReset();
}

/**
 * Text that is no regular expression, such as "operator(", is searched as it stands.
 * @type {(text: string) => (name: string) => boolean}
 */
function matcher(text) {
  try {
    const pattern = new RegExp(text, "i");
    return (name) => pattern.test(name) || name.includes(text);
  } catch {
    return (name) => name.includes(text);
  }
}

/** @type {(text: string) => void} */
function search(text) {
  query = text;
  const matches = matcher(text);
  let matched = 0;
  let countedTo = 0;
  // Frames come parents first, so a match inside a match is not counted again.
  for (const frame of graph.values()) {
    const isMatch = frame.group.classList.toggle("match", text !== "" && matches(frame.name));
    if (isMatch && frame.start >= countedTo) {
      matched += frame.size;
      countedTo = frame.start + frame.size;
    }
  }
  const share = ((100 * matched) / total).toFixed(2);
  element("matched").textContent = text && `${text} matches ${share}%`;
  showReset();
}

function ask() {
  search(prompt("Search for a name or a regular expression:", query) ?? query);
}

function reset() {
  zoom(whole);
  search("");
}

/** @type {(event: Event) => Frame | undefined} */
const frameOf = (event) => graph.get(/** @type {Element} */ (event.target).parentNode);

element("frames").addEventListener("click", (event) => zoom(frameOf(event) ?? view));
element("frames").addEventListener("mouseover", (event) => {
  const frame = frameOf(event);
  const room = frame ? fullWidth - CHARACTER_WIDTH * frame.details.length : 0;
  element("details").textContent = frame
    ? `${label(frame, Math.max(room, fullWidth / 3))}: ${frame.details}`
    : "";
});
element("search").addEventListener("click", ask);
element("reset").addEventListener("click", reset);
window.addEventListener("keydown", (event) => {
  if (event.key === "Escape") reset();
  if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    ask();
  }
});
