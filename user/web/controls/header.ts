/** The header, which names the archive and has the controls that choose the view. */
import { byId, choices, onClick } from "../base/dom";
import { wallTime } from "../base/format";
import { latest, type Scene } from "../base/scene";
import { DAY, HOUR, MINUTE, SECOND, lengthOf, widenTo } from "../base/span";
import { update } from "../base/store";

const LENGTHS = { "5m": 5 * MINUTE, "1h": HOUR, "6h": 6 * HOUR, "24h": DAY, "7d": 7 * DAY };
const LABELS = { "5m": "5m", "1h": "1h", "6h": "6h", "24h": "24h", "7d": "7d", all: "All" };
const START_AFRESH = { selection: null, baseline: null };

type Preset = keyof typeof LABELS;

const lengthFor = (preset: Preset, { extent }: Scene): number =>
  preset === "all" ? lengthOf(widenTo(extent, SECOND)) : LENGTHS[preset];

function sourceText({ archive }: Scene): string {
  const cpus = archive.facts?.cpus;
  const scope = archive.scope === "host" ? "whole host" : archive.scope;
  return [scope, cpus && `${cpus} CPUs`].filter(Boolean).join(" · ");
}

export function header(scene: () => Scene): () => void {
  const from = byId("from", HTMLInputElement);
  const to = byId("to", HTMLInputElement);
  const live = onClick("live", () => update({ live: !scene().state.live }));
  const utc = onClick("utc", () => update({ utc: !scene().state.utc }));
  const showPreset = choices(byId("presets"), LABELS, (preset) =>
    update({ view: latest(scene().extent, lengthFor(preset, scene())), ...START_AFRESH }),
  );

  byId("view-form").addEventListener("submit", (event) => {
    const timeOf = (input: HTMLInputElement): number =>
      Date.parse(input.value + (scene().state.utc ? "Z" : ""));
    const view = { since: timeOf(from), until: timeOf(to) };
    event.preventDefault();
    to.setCustomValidity(lengthOf(view) > 0 ? "" : "The end must be after the start.");
    if (to.reportValidity()) update({ view, live: false, ...START_AFRESH });
  });
  for (const input of [from, to]) input.addEventListener("input", () => to.setCustomValidity(""));

  return () => {
    const now = scene();
    const { view, state, archive } = now;
    const isAtEnd = view.until === latest(now.extent, 0).until;
    const presets = Object.keys(LABELS) as Preset[];
    showPreset(presets.find((each) => isAtEnd && lengthFor(each, now) === lengthOf(view)) ?? null);
    if (!byId("view-form").contains(document.activeElement)) {
      from.value = wallTime(view.since, state.utc).slice(0, 19);
      to.value = wallTime(view.until, state.utc).slice(0, 19);
    }
    live.ariaPressed = String(state.live);
    live.classList.toggle("stalled", !archive.growing);
    live.title = archive.growing ? "Follow the recorder" : "No recorder is writing to this archive";
    utc.ariaPressed = String(state.utc);
    byId("host").textContent = archive.host;
    byId("source").textContent = sourceText(now);
    document.title = `${archive.host} · flamelog`;
  };
}
