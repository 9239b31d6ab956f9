/**
 * The page's entry point. It makes a scene from the state and the archive, and each component draws
 * that scene.
 */
import "./style/base.css";
import "./style/controls.css";
import "./style/timeline.css";
import "./style/views.css";
import "./style/narrow.css";

import type { ApiError } from "./base/api";
import { byId, el, fill, onClick } from "./base/dom";
import { Feed } from "./base/feed";
import { sampleQuery, sceneOf, type Scene } from "./base/scene";
import { message, warningList } from "./base/slot";
import { SECOND } from "./base/span";
import { amend, current, isSettled, linkProblems, watchState } from "./base/store";
import { watchTheme } from "./base/theme";
import type { Archive } from "./base/time_answers";
import { downloads } from "./controls/downloads";
import { filters } from "./controls/filters";
import { freshness } from "./controls/freshness";
import { header } from "./controls/header";
import { tabs } from "./controls/tabs";
import { timeKind } from "./controls/time_kind";
import { viewForm } from "./controls/view_form";
import { flamePanel } from "./flame/panel";
import { deploys } from "./time/deploys";
import { heatMap } from "./time/heatmap";
import { ranges } from "./time/ranges";
import { Tiles } from "./time/tiles";
import { timeline } from "./time/timeline";
import { findings } from "./views/findings";
import { functionsView } from "./views/functions";
import { locksView } from "./views/locks";
import { podsView } from "./views/pods";

const feed = new Feed();
const tiles = new Tiles(render);
let shown: Scene | undefined;
let archive: Archive | undefined;

function scene(): Scene {
  if (!shown) throw new Error("The archive is not known yet");
  return shown;
}

const showFreshness = freshness(scene, feed);
const components = [
  header(scene),
  showFreshness,
  viewForm(scene),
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
  timeline(scene, tiles),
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
  const content = meansEmpty
    ? message("Nothing has been recorded yet", detail, advice)
    : message(meansStranger ? "This archive is private" : "The archive cannot be read", detail);
  if (content.textContent !== byId("welcome").textContent) fill(byId("welcome"), content);
}

function render(): void {
  if (!archive) return feed.trouble && showTrouble(feed.trouble);
  document.body.classList.add("has-archive");
  fill(byId("notices"), warningList(linkProblems));
  const state = current();
  shown = sceneOf(state, archive, (view) => tiles.stretchesIn(view, sampleQuery(state)));
  // Putting the view in the address makes a copied link show the same time tomorrow. A live view
  // that nobody chose stays out, so that it grows with a young recording.
  amend({ view: state.live && !state.view ? null : shown.view });
  for (const draw of components) draw();
}

/**
 * Takes in new samples. It waits while the tab is loading, because new samples restart the tab's
 * query, and a slow query would then never finish.
 */
function catchUp(): void {
  const contentOf = (answer?: Archive): string => JSON.stringify({ ...answer, now: null });
  const { tab, view, selection } = current();
  const isBusy = !isSettled() || document.querySelector(`#${tab} [data-state=loading]`);
  const hasJustBegun = !archive && feed.hasWaited && feed.archive?.growing;
  if (hasJustBegun && !view && !selection) amend({ live: true });
  if (!archive || (!isBusy && contentOf(feed.archive) !== contentOf(archive))) {
    archive = feed.archive;
    render();
  } else {
    showFreshness();
  }
}

onClick("theme", watchTheme(render));
onClick("help", () => byId("keys", HTMLDialogElement).showModal());
new ResizeObserver(render).observe(byId("views"));
setInterval(() => archive && catchUp(), SECOND);
void watchState(render).then(() => feed.follow(catchUp));
