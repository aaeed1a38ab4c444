// A table that sorts, follows the search box, and makes its rows a page at a time.
import { fraction } from "../data/memo";
import { formatAmount, formatShare } from "../data/units";
import { type Change, go, state } from "../state";
import { type Child, button, element, link, note, searchTest } from "./dom";

const PAGE_ROWS = 200;

export interface Column<Row> {
  name: string;
  /** Classes of its cells. One with "text" is aligned left, searched, and sorted from A up. */
  look?: string;
  value: (row: Row) => string | number;
  show?: (row: Row) => Child[];
}

export interface Options<Row> {
  /** The caller has put the rows in order, or chosen them by the search. */
  keepsOrder?: boolean;
  keepsAll?: boolean;
  sorts?: boolean;
  pageRows?: number;
  rowClass?: (row: Row) => string | undefined;
  /** A heading goes wherever this changes. */
  section?: (row: Row) => string;
}

export function bar(length: number): HTMLElement {
  const style = `width:${100 * Math.max(0, Math.min(length, 1))}%`;
  return element("span", { class: "bar" }, element("i", { style }));
}

export function shareOf(share: number): HTMLElement {
  return element("span", { class: "share" }, formatShare(share));
}

export function textColumn<Row>(
  name: string,
  value: (row: Row) => string,
  look = "",
  target?: (row: Row) => Change | null,
): Column<Row> {
  const show = (row: Row): Child[] => {
    const change = target?.(row);
    return [change ? link(value(row), change) : value(row)];
  };
  return { name, look: `text ${look}`, value, show };
}

/** With a `whole` it shows shares, and with a `fullBar`, the amount that fills one, bars too. */
export function amountColumn<Row>(
  name: string,
  value: (row: Row) => number,
  unit: string,
  whole?: number,
  fullBar?: number,
): Column<Row> {
  const show = (row: Row): Child[] => [
    element("span", {}, formatAmount(value(row), unit)),
    whole !== undefined && shareOf(fraction(value(row), whole)),
    fullBar !== undefined && bar(fraction(value(row), fullBar)),
  ];
  return { name, look: fullBar === undefined ? "" : "barred", value, show };
}

export function blankAtZero<Row>(column: Column<Row>): Column<Row> {
  const show = column.show ?? ((row: Row): Child[] => [String(column.value(row))]);
  return { ...column, show: (row) => (column.value(row) ? show(row) : []) };
}

function isText<Row>(column: Column<Row>): boolean {
  return column.look?.includes("text") ?? false;
}

/** Sorts as the address says: by a column's name, after "-" for the reverse of its usual order. */
export function sorted<Row>(rows: Row[], columns: Column<Row>[]): Row[] {
  const column = columns.find(({ name }) => name === state.sort.replace(/^-/, ""));
  if (!column) return rows;
  const sign = isText(column) === state.sort.startsWith("-") ? -1 : 1;
  return rows
    .map((row) => ({ row, key: column.value(row) }))
    .sort((left, right) => sign * (Number(left.key > right.key) - Number(left.key < right.key)))
    .map(({ row }) => row);
}

function heading<Row>(column: Column<Row>, sorts: boolean): HTMLElement {
  const { name } = column;
  const isSorted = sorts && state.sort.replace(/^-/, "") === name;
  const rises = isText(column) !== state.sort.startsWith("-");
  const sort = (): void => {
    go({ sort: state.sort === name ? `-${name}` : name });
  };
  const text = name.replaceAll("_", " ");
  return element(
    "th",
    { class: column.look, "aria-sort": isSorted && (rises ? "ascending" : "descending") },
    sorts ? button(`sort-${name}`, text, sort) : text,
  );
}

function cell<Row>(column: Column<Row>, row: Row): HTMLElement {
  const value = column.value(row);
  return element(
    "td",
    { class: column.look, "data-column": column.name, title: value },
    ...(column.show?.(row) ?? [String(value)]),
  );
}

export function table<Row>(
  all: Row[],
  columns: Column<Row>[],
  options: Options<Row> = {},
): HTMLElement {
  const matches = options.keepsAll ? null : searchTest();
  const texts = columns.filter(isText);
  const found = matches
    ? all.filter((row) => texts.some((column) => matches(String(column.value(row)))))
    : all;
  if (!found.length)
    return note(all.length ? "No row matches the search." : "There is nothing here.");
  const rows = options.keepsOrder ? found : sorted(found, columns);
  const body = element("tbody");
  let shown = 0;
  const addPage = (): void => {
    const end = Math.min(rows.length, shown + Math.max(shown, options.pageRows ?? PAGE_ROWS));
    for (; shown < end; shown++) {
      const row = rows[shown];
      const section = options.section?.(row);
      if (section && (!shown || section !== options.section?.(rows[shown - 1])))
        body.append(
          element(
            "tr",
            {},
            element("th", { class: "text section", colspan: columns.length }, section),
          ),
        );
      body.append(
        element(
          "tr",
          { class: options.rowClass?.(row) },
          ...columns.map((column) => cell(column, row)),
        ),
      );
    }
    more.textContent = `Show more (${shown} of ${formatAmount(rows.length, "")} rows are shown)`;
    more.hidden = shown === rows.length;
  };
  const more = button("more", "", addPage);
  addPage();
  const sorts = options.sorts ?? !options.keepsOrder;
  const head = element(
    "thead",
    {},
    element("tr", {}, ...columns.map((column) => heading(column, sorts))),
  );
  return element("div", { class: "rows" }, element("table", {}, head, body), more);
}

/** Gives a table a box of its own, which opens at the row of the class "focus". */
export function scrollInBox(box: HTMLElement, look: string): void {
  box.classList.add("boxed", look);
  box.tabIndex = 0;
  requestAnimationFrame(() => {
    box.scrollTop =
      (box.querySelector<HTMLElement>(".focus")?.offsetTop ?? 0) - box.clientHeight / 2;
  });
}
