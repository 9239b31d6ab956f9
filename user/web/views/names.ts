/** How functions and their owners are named in tables. */
import type { Culprits, Func, Named } from "../base/answers";
import { button, el, titled } from "../base/dom";
import { update } from "../base/store";
import { kindColor } from "../flame/colors";

export function functionLink({ symbol, kind }: Func): HTMLElement {
  const swatch = titled(kind, el("i", "swatch"));
  const link = button(el("bdi", "", symbol), () => update({ fn: symbol }), "link symbol");
  swatch.style.background = kindColor(kind);
  return el("span", "function", swatch, titled(symbol, link));
}

export const searchLink = (symbol: string): HTMLElement =>
  titled(
    "Find it in the flame graph",
    button(
      el("bdi", "", symbol),
      () => update({ tab: "flame", search: symbol, zoom: "" }),
      "link symbol",
    ),
  );

export const sharesText = (owners: Named[]): string =>
  owners.map(({ name, share }) => `${name} ${Math.round(100 * (share ?? 0))}%`).join(", ") || "–";

/** Names who caused a finding: its pods if any, or else its VMs, containers or processes. */
export const culpritsText = ({ pods, vms, containers, processes }: Culprits): string =>
  sharesText([pods, vms, containers, processes].find((owners) => owners.length) ?? []);
