// A panel for each view that `kymo report` made. Under a selection, its layout gives its rows.
import { diffCommand, reportCommand } from "../data/command";
import type { Facts, Layout } from "../data/layout";
import { entryOf, memo } from "../data/memo";
import { type Report, profile } from "../data/payload";
import {
  type Selection,
  chosenMetric,
  chosenSide,
  chosenThreads,
  everything,
  hasSelection,
  selectionOf,
} from "../data/selection";
import { type Tally, factsOf, tally } from "../data/tally";
import { state } from "../state";
import { type Child, choice, element, link, note, toolbar } from "../widgets/dom";
import { type Panel, comparedSides, headline, sideChoices } from "./panel";
import { partsOf, reportTable, rowNames, withTally } from "./report_table";
import { rowDetails } from "./row_details";

function titleOf({ panelTitle, view }: Report): string {
  return panelTitle ?? view[0].toUpperCase() + view.slice(1);
}

function commandFor(report: Report, selection: Selection): string {
  if (report.view === "diff") return diffCommand(comparedSides(), report.metric, selection);
  const range = report.takesSelection ? selection.range : null;
  return reportCommand(["--view", report.view, ...(report.by ? ["--by", report.by] : [])], {
    ...selection,
    range,
  });
}

/** A table that has no threads takes the processes of the chosen ones. */
function selectionIn(facts: Facts): Selection {
  const selection = selectionOf([facts.rows]);
  if (!facts.hasNoThreads || !selection.tids.length) return selection;
  const isChosen = chosenThreads(selection);
  const pids = new Set(profile.threads.filter((_, i) => isChosen[i]).map(({ pid }) => pid));
  return { ...selection, tids: [], pids: pids.size ? [...pids] : selection.tids };
}

const tallies = memo<Tally>(2);

function tallyOf(layout: Layout, facts: Facts): Tally {
  const selection = selectionIn(facts);
  return tallies(JSON.stringify([layout.facts, layout.place, selection]), () =>
    tally(layout, facts, selection),
  );
}

/** A row opens if its facts have lengths, or are listed one by one. */
function openableTable(report: Report): HTMLElement {
  const facts = factsOf(report.layout);
  if (!facts || !(facts.rows.hasSpans || facts.rows.tickNs === 1)) return reportTable(report);
  const names = rowNames(report);
  const byRow = new Map(report.rows.map((row, i) => [row, names[i]]));
  return reportTable(report, (row) => ({ row: byRow.get(row), search: "", zoom: "" }));
}

function remarks({ notes, warnings }: Report): Child[] {
  const own = warnings.filter(
    (text) => !profile.warnings.some((all) => all.endsWith(text.replace(/^(old|new): /, ""))),
  );
  return [
    ...own.map((text) => element("p", { class: "warning" }, text)),
    ...notes.map((text) => note(text)),
  ];
}

function drawWholeRun(report: Report, controls: Child): Child[] {
  const reason = report.takesSelection
    ? "The page cannot work them out for a selection, but this command does: "
    : "They have no times or threads, so the selection does not apply.";
  const command = report.takesSelection && element("code", {}, commandFor(report, selectionOf([])));
  const [warnings, notes] = [
    remarks({ ...report, notes: [] }),
    remarks({ ...report, warnings: [] }),
  ];
  return [
    hasSelection() &&
      element(
        "p",
        { class: "whole-run" },
        element("b", {}, "These figures are for the whole run. "),
        reason,
        command,
      ),
    headline(report.title, commandFor(report, everything())),
    controls,
    ...warnings,
    hasSelection() ? reportTable(report) : openableTable(report),
    ...notes,
  ];
}

/** What the tally cannot give follows it, for the whole run. */
function drawRest(report: Report, counted: Tally): Child[] {
  const rows = report.rows.filter((row) => counted.isPartial || !partsOf(report, row).length);
  const reason = counted.isPartial
    ? "There are too many events for the page to work out every figure for a selection."
    : "The page cannot work out these rows for a selection.";
  return [
    element("h3", { class: "divider" }, "The whole run"),
    rows.length > 0 && note(`${reason} The command above does.`),
    rows.length > 0 && element("div", { id: "whole-run" }, reportTable({ ...report, rows })),
    ...remarks(report),
  ];
}

function drawReport(report: Report, controls: Child): Child[] {
  const { layout } = report;
  const facts = factsOf(layout);
  const showsAllRows = report.isCut && facts?.rows.tickNs === 1;
  if (!layout || !facts || !(hasSelection() || state.row || showsAllRows))
    return drawWholeRun(report, controls);
  const [selection, counted] = [selectionIn(facts), tallyOf(layout, facts)];
  const shown = withTally(report, counted);
  const title = counted.title ?? titleOf(report);
  const heading = headline(
    hasSelection() ? `${title}, in the selection` : title,
    commandFor(report, selection),
  );
  const opened = state.row ? rowNames(shown).indexOf(state.row) : -1;
  if (opened >= 0)
    return [
      heading,
      toolbar(link("All rows", { row: "", stacks: "", zoom: "", search: "" })),
      reportTable({ ...shown, rows: [shown.rows[opened]] }),
      ...rowDetails(layout, facts, counted.rows[opened].piles, selection),
    ];
  if (!hasSelection() && !showsAllRows) return drawWholeRun(report, controls);
  const rest =
    hasSelection() &&
    (report.notes.length > 0 || counted.isPartial) &&
    !(report.isCut && !counted.isPartial);
  return [
    heading,
    controls,
    element("div", { id: "selected" }, openableTable(shown)),
    ...(rest ? drawRest(report, counted) : []),
  ];
}

function drawChanges(reports: Report[]): Child[] {
  const { name } = chosenMetric();
  const report = reports.find(({ side, metric }) => side === comparedSides()[1] && metric === name);
  const controls = toolbar(...sideChoices());
  return report
    ? drawWholeRun(report, controls)
    : [controls, note(`There is no ${name} to compare.`)];
}

function drawView(all: Report[]): Child[] {
  if (all[0].view === "diff") return drawChanges(all);
  const reports = all.filter(({ side }) => side === (chosenSide() ?? 0));
  const report = reports.find(({ by }) => by === state.by) ?? reports.at(0);
  if (!report) return [note("This side has nothing here.")];
  const options = reports.map(({ by }): [string, string] => [by, by]);
  return drawReport(report, reports.length > 1 && toolbar(choice("by", "By", options, report.by)));
}

export function reportPanels(): Panel[] {
  const byView = new Map<string, Report[]>();
  for (const report of profile.tables)
    entryOf(byView, report.view, (): Report[] => []).push(report);
  return [...byView].map(([name, reports]) => ({
    name,
    title: titleOf(reports[0]),
    draw: () => drawView(reports),
  }));
}
