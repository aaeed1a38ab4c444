// A panel for each view that `kymo report` made, as the payload lists them.
import { entryOf, fraction, largest } from "../data/memo";
import { type Report, type ReportCell, profile } from "../data/payload";
import { type Selection, hasSelection, reportCommand, selectionFor } from "../data/selection";
import { state } from "../state";
import { type Child, choice, element, note, toolbar } from "../widgets/dom";
import { type Column, bar, shareOf, table } from "../widgets/table";
import { breakdown } from "./breakdown";
import { type Panel, headline } from "./panel";

type Row = ReportCell[];

function textOf(cell: ReportCell): string {
  return typeof cell === "string" ? cell : cell[0];
}

function numberOf(cell: ReportCell): number {
  return typeof cell === "string" ? 0 : Number(cell[1]);
}

function columnWith(report: Report, look: string): number {
  return report.columns.findIndex(({ looks }) => looks.includes(look));
}

function columnOf(report: Report, index: number): Column<Row> {
  const { name, isText, looks, whole } = report.columns[index];
  const look = `${isText ? "text" : looks.includes("bar") ? "barred" : ""} ${looks.includes("minor") ? "minor" : ""}`;
  if (isText) return { name, look: `${look} wraps`, value: (row) => textOf(row[index]) };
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
  return { name, look, value, show };
}

function reportTable(report: Report, rows: Row[]): HTMLElement {
  const [depth, section] = [columnWith(report, "depth"), columnWith(report, "section")];
  const columns = report.columns.flatMap(({ looks }, index) =>
    looks.some((look) => ["hidden", "depth", "section"].includes(look))
      ? []
      : [columnOf(report, index)],
  );
  const name = columns.find(({ look }) => look?.includes("text"));
  if (name && depth >= 0)
    name.show = (row): Child[] => [
      element(
        "span",
        { style: `padding-left:${16 * numberOf(row[depth])}px` },
        String(name.value(row)),
      ),
    ];
  return table(rows, columns, {
    keepsOrder: depth >= 0,
    rowClass: (row) => (depth >= 0 && !numberOf(row[depth]) ? "outer" : undefined),
    section: (row) => (section < 0 ? "" : textOf(row[section])),
  });
}

/** A listing of events can be filtered row by row. Returns null for any other report. */
function selectedRows(report: Report, { range, tids }: Selection): Row[] | null {
  const [tid, pid] = ["tid", "pid"].map((id) =>
    report.columns.findIndex(({ name }) => name === id),
  );
  const hasTime = report.columns[0].name === "time" && !report.columns[0].looks.includes("hidden");
  const owner = tid >= 0 ? tid : pid;
  if (columnWith(report, "depth") >= 0 || (range && !hasTime) || (tids.length && owner < 0))
    return null;
  const pids = profile.threads
    .filter((thread) => tids.includes(thread.tid))
    .map((thread) => thread.pid);
  const owners = new Set(tid >= 0 ? tids : pids);
  return report.rows.filter(
    (row) =>
      (!range || (numberOf(row[0]) >= range.start && numberOf(row[0]) < range.end)) &&
      (!tids.length || owners.has(numberOf(row[owner]))),
  );
}

function commandFor(report: Report, selection: Selection): string {
  if (report.verb !== "report") return reportCommand([], selection, report.verb);
  return reportCommand(
    ["--view", report.view, ...(report.by ? ["--by", report.by] : [])],
    selection,
  );
}

/** Of a view's groupings, this takes the first of `reports` that can follow the selection. */
function drawSelected(reports: Report[]): Child[] {
  if (!reports[0].takesSelection)
    return [note("These figures have no times or threads, so the selection does not apply.")];
  const selection = selectionFor([]);
  const listed = reports.find((report) => selectedRows(report, selection));
  const summed = listed === reports[0] && !listed.isCut ? null : breakdown(reports[0]);
  const rows = listed && (!summed || listed === reports[0]) && selectedRows(listed, selection);
  const shown = rows ? listed : { ...reports[0], by: "" };
  const parts = [
    summed?.table,
    rows &&
      listed.isCut &&
      note(`Of the first ${listed.rows.length} rows, which are those in the page:`),
    rows && reportTable(listed, rows),
    !summed &&
      !rows &&
      note(
        "The page has this table only for the whole run; the command gives it for the selection.",
      ),
  ];
  return [
    headline("In the selection", commandFor(shown, summed?.selection ?? selection)),
    element("div", { id: "selected" }, ...parts),
    element("h3", { class: "divider" }, "The whole run"),
  ];
}

function drawView(reports: Report[]): Child[] {
  const report = reports.find(({ by }) => by === state.by) ?? reports[0];
  const options = reports.map(({ by }): [string, string] => [by, by]);
  return [
    ...(hasSelection() ? drawSelected([report, ...reports]) : []),
    headline(report.title, commandFor(report, { range: null, tids: [] })),
    reports.length > 1 && toolbar(choice("by", "By", options, report.by)),
    reportTable(report, report.rows),
    ...report.notes.map((text) => note(text)),
  ];
}

export function reportPanels(): Panel[] {
  const byView = new Map<string, Report[]>();
  for (const report of profile.tables)
    entryOf(byView, report.view, (): Report[] => []).push(report);
  return [...byView].map(([name, reports]) => ({
    name,
    title: reports[0].panelTitle ?? name[0].toUpperCase() + name.slice(1),
    draw: () => drawView(reports),
  }));
}
