/** Shows the active filters, and the form that adds one and suggests its values. */
import type { Named } from "../base/answers";
import { ApiError, address, ask, spanQuery } from "../base/api";
import { button, byId, el, fill, titled } from "../base/dom";
import { percent } from "../base/format";
import { nameOfFilter } from "../base/narrowing";
import { sampleQuery, type Scene } from "../base/scene";
import { FILTERS, type Filter } from "../base/state";
import { addFilter, update } from "../base/store";

type Names = Partial<Record<Filter, Named[]>>;

const MODES = ["user", "kernel", "guest"].map((name) => ({ name, share: null }));
const EXAMPLES: Partial<Record<Filter, string>> = {
  pid: "1,4-6",
  tid: "1,4-6",
  cpu: "0-3",
  mode: "user, kernel or guest",
  match: "regular expression",
  build: "start of a build ID",
  label: "key=value",
  event: "sampled event",
};

function chipOf(scene: Scene, key: string, value: string, index: number): HTMLElement {
  const remove = button("×", () => {
    update({ filters: scene.state.filters.filter((_, other) => other !== index) });
    byId("filter-value").focus();
  });
  remove.ariaLabel = `Remove the filter ${key} ${value}`;
  return el(
    "span",
    "chip",
    el("span", "hint", FILTERS[key as Filter]),
    titled(value, el("bdi", "", nameOfFilter([key, value]))),
    remove,
  );
}

export function filters(scene: () => Scene): () => void {
  const kind = byId("filter-kind", HTMLSelectElement);
  const input = byId("filter-value", HTMLInputElement);
  let names: Names = {};
  let asked = "";
  let shown = "";

  function offerNames(): void {
    const key = kind.value as Filter;
    const offered = key === "mode" ? MODES : (names[key] ?? []);
    const options = offered.map(({ name, share }) => new Option(share ? percent(share) : "", name));
    fill(byId("filter-names"), ...options);
    input.placeholder = EXAMPLES[key] ?? "name or glob";
  }

  async function readNames(): Promise<void> {
    const { range, state } = scene();
    // Two filters of one kind match either value, so the suggestions ignore the filters of the kind
    // that is being added.
    const others = state.filters.filter(([key]) => key !== kind.value);
    const url = address("api/names", [
      ...spanQuery(range),
      ...sampleQuery({ ...state, filters: others }),
    ]);
    if (url === asked) return;
    asked = url;
    const answer = await ask<Names>(url);
    if (url !== asked) return;
    names = !answer || answer instanceof ApiError ? {} : answer;
    offerNames();
  }

  function add(): void {
    const value = input.value.trim();
    input.value = "";
    if (value) addFilter(kind.value as Filter, value);
  }

  fill(kind, ...Object.entries(FILTERS).map(([key, label]) => new Option(label, key)));
  offerNames();
  kind.addEventListener("change", offerNames);
  input.addEventListener("focus", () => void readNames());
  input.addEventListener("input", (event) => {
    const wasPicked = !(event instanceof InputEvent) || event.inputType === "insertReplacementText";
    if (wasPicked) add();
  });
  byId("filter-form").addEventListener("submit", (event) => {
    event.preventDefault();
    add();
  });

  return () => {
    const now = scene();
    if (shown === JSON.stringify(now.state.filters)) return;
    shown = JSON.stringify(now.state.filters);
    fill(byId("chips"), ...now.state.filters.map(([key, value], i) => chipOf(now, key, value, i)));
  };
}
