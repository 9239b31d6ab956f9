/** The header, which names the archive and has the buttons that choose the view. */
import { byId, choices, onClick } from "../base/dom";
import { latest, type Scene } from "../base/scene";
import { DAY, HOUR, MINUTE, lengthOf } from "../base/span";
import type { State } from "../base/state";
import { update } from "../base/store";
import { zoneText } from "../base/zone";

const LENGTHS = { "5m": 5 * MINUTE, "1h": HOUR, "6h": 6 * HOUR, "24h": DAY, "7d": 7 * DAY };
const LABELS = { "5m": "5m", "1h": "1h", "6h": "6h", "24h": "24h", "7d": "7d", all: "All" };

type Preset = keyof typeof LABELS;

const lengthFor = (preset: Preset, { whole }: Scene): number =>
  preset === "all" ? lengthOf(whole) : LENGTHS[preset];

function sourceText({ archive }: Scene): string {
  const cpus = archive.facts?.cpus;
  const scope = archive.scope === "host" ? "whole host" : archive.scope;
  return [scope, cpus && `${cpus} CPUs`].filter(Boolean).join(" · ");
}

/** A view of a young recording's start becomes the default one, which grows with it. */
function withLiveToggled({ state, view, whole }: Scene): Partial<State> {
  if (state.live) return { live: false, view };
  const isChosen = Object.values(LENGTHS).includes(lengthOf(view)) || lengthOf(view) > HOUR;
  return { live: true, view: isChosen || view.since > whole.since ? view : null };
}

export function header(scene: () => Scene): () => void {
  const live = onClick("live", () => update(withLiveToggled(scene())));
  const utc = onClick("utc", () => update({ utc: !scene().state.utc }));
  const showPreset = choices(byId("presets"), LABELS, (preset) => {
    const view = latest(scene().whole, lengthFor(preset, scene()));
    update({ view, selection: null, baseline: null });
  });

  return () => {
    const now = scene();
    const { view, state, archive } = now;
    const isAtEnd = view.until === now.whole.until;
    const presets = Object.keys(LABELS) as Preset[];
    showPreset(presets.find((each) => isAtEnd && lengthFor(each, now) === lengthOf(view)) ?? null);
    live.ariaPressed = String(state.live);
    utc.ariaPressed = String(state.utc);
    byId("zone").textContent = zoneText(view, state.utc);
    byId("host").textContent = archive.host;
    byId("source").textContent = sourceText(now);
    document.title = `${archive.host} · flamelog`;
  };
}
