// What panels have in common.
import { sum } from "../data/memo";
import { functionImage, functionName } from "../data/payload";
import { chosenMetric, reportCommand, selectionFor, seriesOf, weightsBy } from "../data/selection";
import { formatAmount } from "../data/units";
import type { Change } from "../state";
import { type Child, element } from "../widgets/dom";
import { type Column, textColumn } from "../widgets/table";

export interface Panel {
  /** As in the address; for most, the name of the view that has the same figures. */
  name: string;
  title: string;
  draw: () => Child[];
}

export function headline(title: string, command: string): HTMLElement {
  const hint = "The command that prints these figures";
  return element(
    "div",
    { class: "headline" },
    element("h2", {}, title),
    element("code", { title: hint }, command),
  );
}

/** The chosen metric's total, and the command for a view of it. */
export function metricHeadline(view: string, ...words: string[]): HTMLElement {
  const metric = chosenMetric();
  const whole = sum(weightsBy("stack"));
  const selection = selectionFor(seriesOf(metric));
  const command = reportCommand(["--view", view, ...words, "--metric", metric.name], selection);
  const made = headline(`${metric.doc}: ${formatAmount(whole, metric.unit)}`, command);
  made.dataset.whole = String(whole);
  return made;
}

export function toFunction(name: string): Change {
  return { panel: "butterfly", function: name };
}

export function functionColumns<Row>(fnOf: (row: Row) => number): Column<Row>[] {
  const name = (row: Row): string => functionName(fnOf(row));
  return [
    textColumn("function", name, "", (row) => toFunction(name(row))),
    textColumn("image", (row) => functionImage(fnOf(row)), "minor"),
  ];
}
