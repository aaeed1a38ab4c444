// The table of a view, whether `kymo report` made its rows or the page did.
import type { Part } from "../data/layout";
import { fraction, largest } from "../data/memo";
import { type Report, type ReportCell, type ReportColumn } from "../data/payload";
import type { Value } from "../data/piles";
import type { Tally } from "../data/tally";
import { formatAmount, formatShare, formatTime } from "../data/units";
import type { Change } from "../state";
import { type Child, element, link } from "../widgets/dom";
import { briefSite, withFunctionLinks } from "../widgets/names";
import { type Column, bar, shareOf, table } from "../widgets/table";

export type Row = ReportCell[];

function textOf(cell: ReportCell): string {
  return typeof cell === "string" ? cell : cell[0];
}

function numberOf(cell: ReportCell): number {
  return typeof cell === "string" ? 0 : Number(cell[1]);
}

/** By the rules of src/views/core/cell_text.c. */
function numberText({ type, unit, looks }: ReportColumn, value: number): string {
  if (looks.includes("sparse") && !value) return "";
  if (type === "bool") return looks.includes("sparse") ? "*" : value ? "yes" : "no";
  if (looks.includes("fraction")) return formatShare(value);
  if (looks.includes("exact")) return formatTime(value).replace(/(?=[a-z])/, " ");
  if (type === "real" && !unit) return String(Number(value.toPrecision(4)));
  return unit === null ? String(value) : formatAmount(value, unit);
}

function cellsOf(report: Report, values: Value[]): Row {
  return values.map((value, i) => {
    const column = report.columns[i];
    return column.type === "text"
      ? String(value)
      : [numberText(column, Number(value)), Number(value)];
  });
}

/** Returns the report with the rows of a tally, and without the columns that it lacks. */
export function withTally(report: Report, { rows, wholes, isKnown }: Tally): Report {
  const columns = report.columns.map((column, i) => ({
    ...column,
    whole: wholes[i],
    looks: isKnown[i] ? column.looks : ["hidden"],
  }));
  return { ...report, columns, rows: rows.map(({ cells }) => cellsOf(report, cells)) };
}

/** Returns a name for each row, which is the same whether the report or a tally made it. */
export function rowNames({ layout, rows, columns }: Report): string[] {
  const parts = layout?.parts ?? [];
  const isKey = columns.map((_, i) =>
    parts.every(({ rules }) => /fixed|label/.test(rules[i].kind)),
  );
  const counts = new Map<string, number>();
  return rows.map((row) => {
    const key = row.flatMap((cell, i) => (isKey[i] ? [textOf(cell)] : [])).join(" ");
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return `${key} ${count}`;
  });
}

function numberColumn(report: Report, index: number): Column<Row> {
  const { name, looks, whole } = report.columns[index];
  const value = (row: Row): number => numberOf(row[index]);
  const usual = looks.includes("fraction") ? 1 : whole;
  const full = report.stretches ? largest(report.rows.map(value)) : usual;
  const show = (row: Row): Child[] =>
    textOf(row[index])
      ? [
          element("span", {}, textOf(row[index])),
          looks.includes("share") && whole > 0 && shareOf(value(row) / whole),
          looks.includes("bar") && bar(fraction(value(row), full)),
        ]
      : [];
  return { name, look: looks.includes("bar") ? "barred" : "", value, show };
}

/** Returns the parts that a row may be of. Each may begin its rows with a word of its own. */
export function partsOf({ layout }: Report, row: Row): Part[] {
  return (
    layout?.parts.filter(({ rules: [{ text }] }) => (text ?? textOf(row[0])) === textOf(row[0])) ??
    []
  );
}

/** In a comparison, a function that only one side has is shown on that side. */
function sideWith({ view, columns, side }: Report, row: Row): Change {
  if (view !== "diff") return {};
  const [old, fresh] = ["old", "new"].map((wanted) =>
    numberOf(row[columns.findIndex(({ name }) => name === wanted)]),
  );
  if (old && fresh) return {};
  return { side: (fresh ? side : 1 - side) ? "new" : "old" };
}

/** `opens` is given for the column that names the rows, and says where each leads. */
function nameColumn(
  report: Report,
  index: number,
  opens?: (row: Row) => Change | null,
): Column<Row> {
  const { name, looks } = report.columns[index];
  const depth = report.columns.findIndex((column) => column.looks.includes("depth"));
  const own = report.layout?.columns[index].metric ?? (name === "function" ? report.metric : "");
  const childrenOf = (row: Row): Child[] => {
    const text = textOf(row[index]);
    const metric = own || (opens && partsOf(report, row).findLast((part) => part.metric)?.metric);
    if (metric || name === "function")
      return withFunctionLinks(text, { ...(metric ? { metric } : {}), ...sideWith(report, row) });
    const change = text ? opens?.(row) : null;
    return [change ? link(briefSite(text), change) : text];
  };
  const show = (row: Row): Child[] => {
    const style = opens && depth >= 0 ? `padding-left:${16 * numberOf(row[depth])}px` : "";
    return [element("span", { style }, ...childrenOf(row))];
  };
  const look = `text wraps ${looks.includes("minor") ? "minor" : ""}`;
  return { name, look, value: (row) => textOf(row[index]), show };
}

/** As in a report, the figures come before the names. */
export function reportTable(
  report: Report,
  opens: (row: Row) => Change | null = () => null,
): HTMLElement {
  const has = (index: number, ...wanted: string[]): boolean =>
    report.columns[index].looks.some((look) => wanted.includes(look));
  const all = [...report.columns.keys()];
  const [depth, section] = ["depth", "section"].map((look) => all.find((i) => has(i, look)));
  const shown = all.filter((i) => !has(i, "hidden", "depth", "section"));
  const isText = (i: number): boolean => report.columns[i].type === "text";
  const isLast = (i: number): boolean => isText(i) && !has(i, "inPlace");
  const main = shown.find((i) => isLast(i) && !has(i, "minor"));
  const columns = [...shown.filter((i) => !isLast(i)), ...shown.filter(isLast)].map((i) =>
    isText(i) ? nameColumn(report, i, i === main ? opens : undefined) : numberColumn(report, i),
  );
  return table(report.rows, columns, {
    keepsOrder: depth !== undefined,
    rowClass: (row) => (depth !== undefined && !numberOf(row[depth]) ? "outer" : undefined),
    section: (row) => (section === undefined ? "" : textOf(row[section])),
  });
}
