/** A sortable table. The sort order is kept in the state, and so in links. */
import type { Change } from "../base/answers";
import { button, el, titled, type Child } from "../base/dom";
import { signed } from "../base/format";
import { current, update } from "../base/store";

const MOST_ROWS = 500;

export interface Column<Row> {
  /** The name by which a link refers to this column. */
  readonly key: string;
  readonly title: string;
  readonly hint?: string;
  readonly isText?: boolean;
  readonly value: (row: Row) => string | number | null | undefined;
  readonly cell: (row: Row) => Child;
}

export function textColumn<Row>(
  key: string,
  title: string,
  value: (row: Row) => string | null | undefined,
  cell: (row: Row) => Child = (row) => el("bdi", "", value(row) ?? "–"),
): Column<Row> {
  return { key, title, value, cell, isText: true };
}

export function numberColumn<Row>(
  key: string,
  title: string,
  value: (row: Row) => number | null | undefined,
  format: (number: number, row: Row) => Child,
  hint?: string,
): Column<Row> {
  const cell = (row: Row): Child => {
    const number = value(row);
    return typeof number === "number" ? format(number, row) : "–";
  };
  return { key, title, value, cell, hint };
}

/** Shows the text beside a bar whose length is the share. */
export function withBar(text: string, share: number, tone = ""): HTMLElement {
  const bar = el("i", tone);
  bar.style.width = `${100 * Math.min(Math.abs(share), 1)}%`;
  return el("span", "meter", text, el("span", "track", bar));
}

/** Shows a change beside a bar, which `largest` would fill. */
export function changeBar({ change, beyond_noise: isReal }: Change, largest: number): HTMLElement {
  const tone = isReal ? (change > 0 ? "more" : "less") : "noise";
  const bar = withBar(signed(change) + (isReal ? "" : "?"), change / largest, tone);
  return isReal ? bar : titled("Within sampling noise", bar);
}

const classOf = <Row>({ key, isText }: Column<Row>): string => (isText ? key : `${key} number`);

function sorted<Row>(rows: Row[], column: Column<Row>, isFalling: boolean): Row[] {
  const compare = (a: Row, b: Row): number =>
    column.isText
      ? String(column.value(a) ?? "").localeCompare(String(column.value(b) ?? ""))
      : Number(column.value(a) ?? -1) - Number(column.value(b) ?? -1);
  return [...rows].sort((a, b) => (isFalling ? compare(b, a) : compare(a, b)));
}

function headOf<Row>(column: Column<Row>, order: string): HTMLElement {
  const [rising, falling] = [column.key, `-${column.key}`];
  const [first, second] = column.isText ? [rising, falling] : [falling, rising];
  const sort = button(column.title, () => {
    update({ sort: order === first ? second : first });
    // Sorting has rebuilt the table, so the keyboard's focus must be put back.
    document
      .querySelector<HTMLElement>(`section:not([hidden]) [data-key="${column.key}"]`)
      ?.focus();
  });
  const head = titled(column.hint ?? "", el("th", classOf(column), sort));
  sort.dataset.key = column.key;
  if (order === rising) head.ariaSort = "ascending";
  if (order === falling) head.ariaSort = "descending";
  return head;
}

/** On a narrow screen a row is a card, where each cell needs its own title. */
function cellOf<Row>(column: Column<Row>, row: Row): HTMLElement {
  const cell = el("td", classOf(column), column.cell(row));
  cell.dataset.title = column.title;
  cell.classList.toggle("blank", cell.textContent === "–");
  return cell;
}

/** Builds a table. It is sorted by `usualOrder` unless the state names one of its columns. */
export function table<Row>(columns: Column<Row>[], rows: Row[], usualOrder: string): HTMLElement {
  const columnOf = (order: string): Column<Row> | undefined =>
    columns.find(({ key }) => key === order.replace(/^-/, ""));
  const order = columnOf(current().sort) ? current().sort : usualOrder;
  const by = columnOf(order);
  const shown = (by ? sorted(rows, by, order.startsWith("-")) : rows).slice(0, MOST_ROWS);
  const lineOf = (row: Row): HTMLElement =>
    el("tr", "", ...columns.map((column) => cellOf(column, row)));
  return el(
    "table",
    "",
    rows.length > MOST_ROWS && el("caption", "", `Only the first ${MOST_ROWS} rows are shown.`),
    el("thead", "", el("tr", "", ...columns.map((column) => headOf(column, order)))),
    el("tbody", "", ...shown.map(lineOf)),
  );
}
