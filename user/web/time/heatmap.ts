/**
 * The heat map, which shows short times in more detail than the chart. If the recording has short
 * slices, each second is a column, so work that comes at the same moment of every second shows as a
 * stripe. Otherwise each CPU is a row.
 */
import { byId, el, fill, freshContext } from "../base/dom";
import { clockOf, rate } from "../base/format";
import type { Scene } from "../base/scene";
import { MINUTE, SECOND, clamp, contains, floorTo, lengthOf, placeIn } from "../base/span";
import { themeColor } from "../base/theme";
import { attachBrush } from "./brush";
import { stepFor, type Buckets } from "./buckets";
import { showStretches } from "./stretches";
import { Tiles } from "./tiles";

const LONGEST_VIEW = 5 * MINUTE;
const LONGEST_ROW_SLICE = 250;
const MOST_CPUS = 4096;
const LEAST_ROW_PIXELS = 2;
const MOST_PIXELS = 256;
const UNSELECTED_STRENGTH = 0.45;

interface Cell {
  readonly time: number;
  /** The time at which the cell's column starts. */
  readonly column: number;
  readonly row: number;
  readonly value: number;
}

interface Grid {
  readonly cells: Cell[];
  readonly columnLength: number;
  readonly rowNames: string[];
  readonly unit: string;
}

const hasRowsOfTime = ({ slice }: Scene): boolean =>
  slice <= LONGEST_ROW_SLICE && SECOND % slice === 0;

const recordedIndexes = (buckets: Buckets): number[] =>
  buckets.fill.flatMap(({ kind }, index) => (kind === "recorded" ? [index] : []));

function gridOfSeconds(buckets: Buckets): Grid {
  const { step, unit = "" } = buckets;
  const modes = [...buckets.series].filter(([name]) => name !== "steal");
  const cells = recordedIndexes(buckets).map((index) => {
    const time = buckets.timeOf(index);
    const value = modes.reduce((sum, [, values]) => sum + (values[index] ?? 0), 0);
    return { time, column: floorTo(time, SECOND), row: (time % SECOND) / step, value };
  });
  const rowNames = Array.from({ length: SECOND / step }, (_, row) => `${row * step} ms`);
  return { cells, columnLength: SECOND, rowNames, unit };
}

/** An idle CPU has no series, but still gets its row. */
function gridOfCpus(buckets: Buckets, { archive, state }: Scene): Grid {
  const count = state.filters.some(([key]) => key === "cpu") ? 0 : (archive.facts?.cpus ?? 0);
  const known = Array.from({ length: Math.min(count, MOST_CPUS) }, (_, cpu) => `CPU ${cpu}`);
  const rowNames = [...new Set([...known, ...buckets.series.keys()])];
  rowNames.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const cpus = rowNames.map((name) => buckets.series.get(name));
  const cells = recordedIndexes(buckets).flatMap((index) => {
    const time = buckets.timeOf(index);
    return cpus.map((values, row) => ({ time, column: time, row, value: values?.[index] ?? 0 }));
  });
  return { cells, columnLength: buckets.step, rowNames, unit: buckets.unit ?? "" };
}

function paint(canvas: HTMLCanvasElement, grid: Grid, { view, state }: Scene): void {
  const context = freshContext(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const highest = grid.cells.reduce((high, cell) => Math.max(high, cell.value), Number.MIN_VALUE);
  const xOf = (time: number): number => Math.round(placeIn(view, time) * width);
  const yOf = (row: number): number => Math.round((row * height) / grid.rowNames.length);
  const gap = (grid.columnLength / lengthOf(view)) * width >= 8 ? 1 : 0;
  const ranges = [state.selection, state.baseline].filter((range) => range !== null);
  const [hot, unselected] = [themeColor("heat"), themeColor("muted")];
  for (const { time, column, row, value } of grid.cells) {
    const isLit = !ranges.length || ranges.some((range) => contains(range, time));
    const [x, y] = [xOf(column), yOf(row)];
    context.fillStyle = isLit ? hot : unselected;
    context.globalAlpha = (0.04 + (0.96 * value) / highest) * (isLit ? 1 : UNSELECTED_STRENGTH);
    context.fillRect(x, y, xOf(column + grid.columnLength) - x - gap, yOf(row + 1) - y || 1);
  }
}

export function heatMap(scene: () => Scene): () => void {
  const root = byId("heat");
  const canvas = byId("heat-canvas", HTMLCanvasElement);
  const tiles = new Tiles(render);
  let buckets: Buckets | undefined;
  let grid: Grid | undefined;

  function placeOf(event: PointerEvent): { time: number; row: number } {
    const { view, slice } = scene();
    const rows = grid?.rowNames.length ?? 1;
    const time = view.since + clamp(event.offsetX / canvas.clientWidth, 0, 0.9999) * lengthOf(view);
    const row = clamp(Math.floor((event.offsetY / canvas.clientHeight) * rows), 0, rows - 1);
    const column = floorTo(time, grid?.columnLength ?? slice);
    return { time: hasRowsOfTime(scene()) ? column + row * slice : column, row };
  }

  const cellLength = (): number =>
    hasRowsOfTime(scene()) ? scene().slice : stepFor(scene().view, scene().slice);

  attachBrush(
    {
      element: canvas,
      timeAt: (event) => placeOf(event).time,
      rangeBetween: (a, b) => ({ since: Math.min(a, b), until: Math.max(a, b) + cellLength() }),
    },
    scene,
  );
  canvas.addEventListener("pointermove", (event) => {
    const { time, row } = placeOf(event);
    const cell = grid?.cells.find((each) => each.time === time && each.row === row);
    const cpu = hasRowsOfTime(scene()) ? "" : `, ${grid?.rowNames[row] ?? ""}`;
    const gap = buckets?.fill[buckets.indexOf(time)]?.kind ?? "";
    const figure = cell && grid ? `${rate(cell.value)} ${grid.unit}` : gap;
    canvas.title = `${clockOf(time, scene().state.utc)}${cpu}: ${figure}`;
  });

  function render(): void {
    const now = scene();
    root.hidden = lengthOf(now.view) > LONGEST_VIEW || now.state.time !== "cpu";
    if (root.hidden) return tiles.rest();
    const byCpu = [...now.state.filters, ["by", "cpu"], ["limit", String(MOST_CPUS)]] as const;
    buckets = tiles.want(now, cellLength(), hasRowsOfTime(now) ? now.state.filters : byCpu);
    grid = hasRowsOfTime(now) ? gridOfSeconds(buckets) : gridOfCpus(buckets, now);
    canvas.style.minHeight = `${Math.min(LEAST_ROW_PIXELS * grid.rowNames.length, MOST_PIXELS)}px`;
    const gaps = buckets.runs().filter(({ kind }) => kind !== "recorded");
    showStretches(byId("heat-stretches"), now.view, gaps);
    root.ariaBusy = String(tiles.isLoading);
    const ends = new Set([grid.rowNames[0], grid.rowNames.at(-1)]);
    fill(byId("heat-rows"), ...[...ends].map((name) => el("span", "", name)));
    paint(canvas, grid, now);
  }

  return render;
}
