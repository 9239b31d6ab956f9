/** The tabs below the timeline, and the search box that two of them share. */
import { byId, onClick, onKeys } from "../base/dom";
import { TABS, type Tab } from "../base/state";
import { current, glide, update } from "../base/store";
import type { View } from "../views/view";

function step(direction: number): void {
  const tab = TABS[(TABS.indexOf(current().tab) + direction + TABS.length) % TABS.length];
  update({ tab });
  byId(`tab-${current().tab}`).focus();
}

export function tabs(views: Partial<Record<Tab, View>>): () => void {
  const search = byId("search", HTMLInputElement);
  for (const tab of TABS) onClick(`tab-${tab}`, () => update({ tab, sort: "" }));
  onKeys(byId("tabs"), { ArrowLeft: () => step(-1), ArrowRight: () => step(1) });
  search.addEventListener("input", () => glide({ search: search.value, find: "" }));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || search.hidden) return;
    event.preventDefault();
    search.select();
  });

  return () => {
    const state = current();
    search.hidden = state.tab !== "flame" && state.tab !== "functions";
    search.value = state.search;
    byId("flame-tools").hidden = state.tab !== "flame";
    byId("owners").hidden = state.tab !== "pods";
    for (const tab of TABS) {
      byId(`tab-${tab}`).ariaSelected = String(tab === state.tab);
      byId(`tab-${tab}`).tabIndex = tab === state.tab ? 0 : -1;
      byId(tab).hidden = tab !== state.tab;
      if (tab !== state.tab) views[tab]?.rest();
    }
    views[state.tab]?.render();
  };
}
