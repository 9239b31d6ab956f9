/** New builds and pods, as small marks along the bottom of the chart. */
import { address, ApiError, ask, retryLater, spanQuery } from "../base/api";
import { byId, el, fill } from "../base/dom";
import type { Scene } from "../base/scene";
import { MINUTE, lengthOf, placeIn, widenTo } from "../base/span";
import { isSettled } from "../base/store";

const MOST = 200;

interface Deploy {
  time: string;
  text: string;
}

export function deploys(scene: () => Scene): () => void {
  let known: Deploy[] = [];
  let asked = "";
  let request: AbortController | undefined;

  function draw(): void {
    const marks = known.flatMap(({ time, text }) => {
      const place = placeIn(scene().view, Date.parse(time));
      const mark = el("span", "", "▲");
      mark.style.left = `${100 * place}%`;
      mark.role = "img";
      mark.title = mark.ariaLabel = text;
      return place >= 0 && place <= 1 ? [mark] : [];
    });
    fill(byId("deploys"), ...marks);
  }

  async function load(url: string): Promise<void> {
    request?.abort();
    request = new AbortController();
    asked = url;
    const answer = await ask<{ rows: Deploy[] }>(url, request.signal);
    if (!answer) return;
    if (answer instanceof ApiError) retryLater(answer, () => url === asked && void load(url));
    known = answer instanceof ApiError ? [] : answer.rows;
    draw();
  }

  return () => {
    const { view, state } = scene();
    // Round ends keep small moves from asking again, and let the server read its sums.
    const span = widenTo(view, lengthOf(view) > 360 * MINUTE ? 60 * MINUTE : MINUTE);
    const url = address("api/timeline", [...spanQuery(span), ...state.filters], {
      deploys: true,
      limit: MOST,
    });
    draw();
    if (url !== asked && isSettled()) void load(url);
  };
}
