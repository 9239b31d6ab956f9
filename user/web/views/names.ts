/** How functions and their owners are named in tables. */
import type { Culprits, Func, Named, Program } from "../base/answers";
import { button, el, titled } from "../base/dom";
import { idOf } from "../base/identity";
import type { State } from "../base/state";
import { current, update } from "../base/store";
import { kindColor } from "../flame/colors";
import { showName } from "./function_name";

/** A click shows its callers and callees. `among` changes the state to the samples that have it. */
export function functionLink(func: Func, among?: (state: State) => Partial<State>): HTMLElement {
  const swatch = titled(func.kind, el("i", "swatch"));
  const show = (): void => update({ ...among?.(current()), tab: "functions", fn: idOf(func) });
  const link = button(showName(el("bdi", ""), func), show, "link");
  link.ariaLabel = func.symbol;
  swatch.style.background = kindColor(func.kind);
  return el("span", "function", swatch, link);
}

export const shareText = ({ share }: Named): string => `${Math.round(100 * (share ?? 0))}%`;

export const sharesText = (parts: Named[]): string =>
  parts.map((part) => `${part.name} ${shareText(part)}`).join(", ") || "–";

function processText(program: Program): string {
  const { name, pid, count } = program;
  const others = count && count > 1 ? ` and ${count - 1} more` : "";
  return `${name}${pid === null ? "" : ` (PID ${pid}${others})`} ${shareText(program)}`;
}

/** Names every party: the processes, and then what they ran in. */
export function partiesOf({ processes, pods, containers, vms, units }: Culprits): string[] {
  const owners = Object.entries({ pod: pods, container: containers, VM: vms, unit: units });
  return [
    ...processes.map(processText),
    ...owners.flatMap(([kind, all]) => all.map((owner) => `${kind} ${sharesText([owner])}`)),
  ];
}

export const culpritsText = (culprits: Culprits): string => partiesOf(culprits).join(", ") || "–";
