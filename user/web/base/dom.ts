/**
 * Helpers that build elements. A string only ever becomes a text node, so a name from a profile
 * cannot turn into markup.
 */
export type Child = Node | string | null | undefined | false;

const isShown = (child: Child): child is Node | string => Boolean(child);

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(isShown));
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter(isShown));
}

export function button(label: Child, act: () => void, className = ""): HTMLButtonElement {
  const element = el("button", className, label);
  element.type = "button";
  element.addEventListener("click", act);
  return element;
}

export function titled<T extends HTMLElement>(title: string, element: T): T {
  element.title = title;
  return element;
}

export function byId(id: string): HTMLElement;
export function byId<T extends HTMLElement>(id: string, type: new () => T): T;
export function byId(id: string, type: new () => HTMLElement = HTMLElement): HTMLElement {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no #${id}`);
  return element;
}

export function onClick(id: string, act: () => void): HTMLElement {
  const element = byId(id);
  element.addEventListener("click", act);
  return element;
}

/** Makes a group of buttons of which one is pressed. Returns a function that sets which. */
export function choices<Value extends string>(
  group: HTMLElement,
  labels: Record<Value, string>,
  choose: (value: Value) => void,
): (chosen: Value | null) => void {
  const values = Object.keys(labels) as Value[];
  const buttons = values.map((value) => button(labels[value], () => choose(value)));
  fill(group, ...buttons);
  return (chosen) => {
    buttons.forEach((each, i) => (each.ariaPressed = String(values[i] === chosen)));
  };
}

/** Binds actions to keys. Key combinations that belong to the browser are left to it. */
export function onKeys(
  element: HTMLElement,
  actions: Record<string, (event: KeyboardEvent) => void>,
): void {
  element.addEventListener("keydown", (event) => {
    const act = actions[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event);
  });
}

/** Clears the canvas, and scales it to the screen's pixel density. */
export function freshContext(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw on a canvas");
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
