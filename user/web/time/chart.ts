/** The stacked chart of CPU time by mode, and of waits by state. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

import { clockOf, dateOf, figure } from "../base/format";
import { DAY, MINUTE, SECOND, type Span } from "../base/span";
import { isDark, themeColor } from "../base/theme";
import type { Buckets } from "./buckets";

/** The modes, in the order in which they are stacked from the bottom. */
export const MODES = [
  "user",
  "kernel",
  "irq",
  "guest",
  "steal",
  "queued",
  "throttled",
  "uninterruptible",
  "asleep",
  "idle",
];

/** style/timeline.css repeats these margins, to align other elements with the chart. */
const MARGIN = { top: 8, right: 16, bottom: 26, left: 56 };
const FONT = "11px system-ui, sans-serif";
const HALF_A_LABEL = 36;

function tickText(time: number, step: number, utc: boolean): string {
  const clock = clockOf(Math.round(time), utc);
  if (step >= DAY || clock === "00:00:00") return dateOf(time, utc);
  if (step >= MINUTE) return clock.slice(0, 5);
  return step >= SECOND ? clock : clock.replace(/(\.\d+?)0+$/, "$1");
}

/** A phone has room for several ticks only if they have neither dates nor parts of a second. */
const tickSpace = (width: number, length: number): number =>
  width < 600 && length >= 10 * SECOND && length <= DAY ? 56 : 96;

const hasRoom = (plot: uPlot, time: number): boolean =>
  MARGIN.left + plot.valToPos(time, "x") + HALF_A_LABEL < plot.width;

/** Each bucket gives two points, so that it is drawn as a step of its own width. */
function stacked(buckets: Buckets): uPlot.AlignedData {
  const times = buckets.fill.flatMap((_, i) => [buckets.timeOf(i), buckets.timeOf(i + 1)]);
  let tops = buckets.fill.map(() => 0);
  const layers = MODES.map((mode) => {
    const values = buckets.series.get(mode);
    tops = tops.map((top, i) => top + (values?.[i] ?? 0));
    return tops.flatMap((top) => [top, top]);
  });
  return [times, ...layers.reverse()];
}

export class Chart {
  #plot?: uPlot;
  #look = "";

  constructor(private readonly root: HTMLElement) {}

  draw(buckets: Buckets, view: Span, utc: boolean): void {
    const size = { width: this.root.clientWidth, height: this.root.clientHeight };
    const look = JSON.stringify([isDark(), utc, size]);
    if (!this.#plot || look !== this.#look) {
      this.#plot?.destroy();
      this.#plot = new uPlot({ ...size, ...this.#options(utc) }, stacked(buckets), this.root);
      this.#look = look;
    }
    this.#plot.setData(stacked(buckets), false);
    this.#plot.setScale("x", { min: view.since, max: view.until });
  }

  #options(utc: boolean): Omit<uPlot.Options, "width" | "height"> {
    const axis = { stroke: themeColor("muted"), font: FONT, ticks: { show: false } };
    const grid = { stroke: themeColor("faint-line"), width: 1 };
    const layers = MODES.map((mode) => ({
      fill: themeColor(mode),
      width: 0,
      points: { show: false },
    }));
    return {
      ms: 1,
      tzDate: utc ? (time) => uPlot.tzDate(new Date(time), "Etc/UTC") : undefined,
      padding: [MARGIN.top, MARGIN.right, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { y: { range: (_plot, _low, high) => [0, (high || 1) * 1.08] } },
      series: [{}, ...layers.reverse()],
      axes: [
        {
          ...axis,
          grid,
          size: MARGIN.bottom,
          space: (plot, _axis, min, max) => tickSpace(plot.width, max - min),
          values: (plot, ticks, _axis, _space, step) =>
            ticks.map((time) => (hasRoom(plot, time) ? tickText(time, step, utc) : null)),
        },
        { ...axis, grid, size: MARGIN.left, space: 24, values: (_, ticks) => ticks.map(figure) },
      ],
    };
  }
}
