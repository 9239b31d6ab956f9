/**
 * The page's entry point. It makes a scene from the state and the archive, and each component draws
 * that scene.
 */
import "./style/base.css";
import "./style/controls.css";
import "./style/timeline.css";
import "./style/views.css";
import "./style/narrow.css";

import type { Archive } from "./base/answers";
import { ApiError, ask } from "./base/api";
import { byId, el, fill, onClick } from "./base/dom";
import { sceneOf, type Scene } from "./base/scene";
import { message, warningList } from "./base/slot";
import { amend, current, isSettled, linkProblems, watchState } from "./base/store";
import { watchTheme } from "./base/theme";
import { downloads } from "./controls/downloads";
import { filters } from "./controls/filters";
import { header } from "./controls/header";
import { tabs } from "./controls/tabs";
import { timeKind } from "./controls/time_kind";
import { flamePanel } from "./flame/panel";
import { deploys } from "./time/deploys";
import { heatMap } from "./time/heatmap";
import { ranges } from "./time/ranges";
import { timeline } from "./time/timeline";
import { findings } from "./views/findings";
import { functionsView } from "./views/functions";
import { locksView } from "./views/locks";
import { podsView } from "./views/pods";

const POLL_MS = 2000;

let shown: Scene | undefined;
let archive: Archive | undefined;
let trouble: ApiError | undefined;

function scene(): Scene {
  if (!shown) throw new Error("The archive is not known yet");
  return shown;
}

const components = [
  header(scene),
  timeKind(scene),
  filters(scene),
  heatMap(scene),
  ranges(scene),
  tabs({
    flame: flamePanel(scene),
    functions: functionsView(scene),
    locks: locksView(scene),
    pods: podsView(scene),
  }),
  timeline(scene),
  findings(scene),
  deploys(scene),
  downloads(scene),
];

function showTrouble({ meansEmpty, meansStranger, message: detail }: ApiError): void {
  const advice = el(
    "p",
    "",
    "This page starts by itself when ",
    el("code", "", "flamelog record"),
    " has written here.",
  );
  fill(
    byId("welcome"),
    meansEmpty
      ? message("Nothing has been recorded yet", detail, advice)
      : message(meansStranger ? "This archive is private" : "The archive cannot be read", detail),
  );
}

function render(): void {
  if (!archive) return trouble && showTrouble(trouble);
  document.body.classList.add("has-archive");
  fill(byId("notices"), warningList([...linkProblems, ...(trouble ? [trouble.message] : [])]));
  shown = sceneOf(current(), archive);
  // Putting the view in the address makes a copied link show the same time tomorrow.
  amend({ view: shown.view });
  for (const draw of components) draw();
}

async function readArchive(): Promise<void> {
  const answer = await ask<Archive>("api/archive");
  const before = JSON.stringify([archive, trouble?.message]);
  trouble = answer instanceof ApiError ? answer : undefined;
  if (answer && !(answer instanceof ApiError)) archive = answer;
  if (JSON.stringify([archive, trouble?.message]) !== before) render();
}

/**
 * Polls for new samples. It waits while the tab is loading, because new samples restart the tab's
 * query, and a slow query would then never finish.
 */
async function followArchive(): Promise<never> {
  for (;;) {
    const isBusy = document.querySelector(`#${current().tab} [data-state=loading]`);
    if (!archive || (!document.hidden && isSettled() && !isBusy)) await readArchive();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

onClick("theme", watchTheme(render));
onClick("help", () => byId("keys", HTMLDialogElement).showModal());
new ResizeObserver(render).observe(byId("views"));
void watchState(render).then(followArchive);
