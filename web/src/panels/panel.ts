// What panels have in common.
import { reportCommand } from "../data/command";
import { sum } from "../data/memo";
import { type Thread, functionImage, functionName, profile } from "../data/payload";
import {
  type Range,
  chosenMetric,
  formatRange,
  isShown,
  processKey,
  selectionFor,
  seriesOf,
  weightsBy,
} from "../data/selection";
import { formatAmount, pathTail } from "../data/units";
import { type Change, go, state } from "../state";
import { type Child, choice, element } from "../widgets/dom";
import { functionLink } from "../widgets/names";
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
    command !== "" && element("code", { title: hint }, command),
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

export function functionColumns<Row>(fnOf: (row: Row) => number): Column<Row>[] {
  return [
    {
      ...textColumn("function", (row: Row) => functionName(fnOf(row))),
      show: (row) => [functionLink(fnOf(row))],
    },
    textColumn("image", (row) => functionImage(fnOf(row)), "minor"),
  ];
}

/** Selects a thread in one program, though it may have run others under the same id. */
export function toThread(thread: Thread): Change {
  const key = processKey(thread);
  const hasNamesake = profile.threads.some(
    (other) => other.tid === thread.tid && processKey(other) !== key && isShown(other.recording),
  );
  return { threads: String(thread.tid), process: hasNamesake ? key : "" };
}

function toSpan({ start, end }: Range, thread: Thread): Change {
  const owner = thread.tid ? toThread(thread) : { threads: "", process: processKey(thread) };
  return { time: formatRange({ start, end: Math.max(end, start + 1) }), ...owner };
}

/** Shows a span in the timeline, with as much time again on each side. */
export function toTimeOf(span: Range, thread: Thread): Change {
  const margin = Math.max(span.end - span.start, 500_000);
  const window = formatRange({ start: Math.max(0, span.start - margin), end: span.end + margin });
  return { panel: "timeline", window, ...toSpan(span, thread) };
}

/** Shows what a span's thread did meanwhile, or the rows of a view if it has one with stacks. */
export function toStacksOf(span: Range, thread: Thread, table = ""): Change {
  const report = profile.tables.find(
    ({ subject, layout }) => subject === table && layout?.stacks.length,
  );
  const hasWall = profile.metrics.some(({ name }) => name === "wall");
  const place = report ? { panel: report.view } : { panel: "flame", metric: hasWall ? "wall" : "" };
  return { ...place, ...toSpan(span, thread) };
}

/** Returns the old operand and the new, which are never the same. */
export function comparedSides(): number[] {
  const [old, given] = [state.old, state.new].map((text) =>
    /^\d+$/.test(text) && Number(text) < profile.operands.length ? Number(text) : undefined,
  );
  const first = old ?? Number(given === 0);
  return [first, given === undefined || given === first ? Number(!first) : given];
}

/** Choosing for one side what the other has swaps them. */
export function sideChoices(): HTMLElement[] {
  const names = profile.operands.map(({ name }, i): [string, string] => [
    String(i),
    `${i + 1}: ${pathTail(name) || name}`,
  ]);
  const sides = comparedSides().map(String);
  return (["old", "new"] as const).map((key, side) =>
    choice(key, side ? "New" : "Old", names, sides[side], (chosen) => {
      const other = chosen === sides[1 - side] ? sides[side] : sides[1 - side];
      go(side ? { old: other, new: chosen } : { old: chosen, new: other });
    }),
  );
}
