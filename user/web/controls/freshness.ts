/** Says how old the newest samples are, and warns when the server or the recorder has stopped. */
import { byId } from "../base/dom";
import type { Feed } from "../base/feed";
import { duration, momentText, sentence } from "../base/format";
import type { Scene } from "../base/scene";
import { SECOND, floorTo } from "../base/span";

const LONGEST_SILENCE = 5 * SECOND;

const roughly = (time: number): string => duration(Math.max(floorTo(time, SECOND), SECOND));

function serverProblem({ trouble, silence }: Feed): string | undefined {
  if (silence > LONGEST_SILENCE) return "The server is not answering.";
  return trouble && sentence(trouble.message).replace(/(?<![.?])$/, ".");
}

export function freshness(scene: () => Scene, feed: Feed): () => void {
  return () => {
    const { state, extent } = scene();
    const age = roughly(feed.ageOf(extent.until));
    const newest = momentText(floorTo(extent.until, SECOND), state.utc);
    const stop = feed.hasStopped
      ? "No new samples are coming. Is the recorder running?"
      : undefined;
    const problem = serverProblem(feed) ?? (state.live ? stop : undefined);
    byId("live").classList.toggle("stalled", Boolean(problem ?? stop));
    byId("live").title = problem ?? stop ?? "Follow the recorder";
    byId("age").hidden = !state.live;
    byId("age").textContent = `${age} old`;
    byId("stale").hidden = !problem;
    // Only the problem is an alert, so that a screen reader does not announce every second.
    if (byId("stale-why").textContent !== (problem ?? ""))
      byId("stale-why").textContent = problem ?? "";
    byId("stale-age").textContent = `The newest samples here are ${age} old, from ${newest}.`;
  };
}
