// A flame graph of what grew and what shrank between two sides, each the mean of its runs.
import { topBranch } from "../data/branches";
import { callTree } from "../data/calls";
import { diffCommand } from "../data/command";
import { memo } from "../data/memo";
import { functionName, profile } from "../data/payload";
import { chosenMetric, selectionFor, seriesOf, weightsBy } from "../data/selection";
import { formatAmount, formatShare } from "../data/units";
import { state } from "../state";
import { note, swatch } from "../widgets/dom";
import { drawBoxes, graphControls, nameOf } from "./flame";
import { type Panel, comparedSides, headline, sideChoices } from "./panel";

const [LESS, SAME, MORE] = [
  [86, 164, 233],
  [226, 228, 231],
  [240, 130, 50],
];

/** `change` runs from -1, for what is gone, to 1, for what is new. */
function changeColour(change: number): string {
  const strength = Math.min(1, Math.sqrt(Math.abs(change)) * 1.2 * Number(Math.abs(change) > 0.01));
  const target = change < 0 ? LESS : MORE;
  return `rgb(${SAME.map((same, i) => Math.round(same + strength * (target[i] - same))).join()})`;
}

/** `total` is old plus new. */
function compare(total: number, old: number): string[] {
  const { unit } = chosenMetric();
  const [first, last] = [old, total - old].map(Math.round);
  const sign = last > first ? "+" : "";
  const ratio = first ? `${sign}${formatShare((last - first) / first)}` : "new";
  return [
    `Old: ${formatAmount(first, unit)}`,
    `New: ${formatAmount(last, unit)}`,
    `Change: ${sign}${formatAmount(last - first, unit)}${first || last ? ` (${ratio})` : ""}`,
  ];
}

const knownMeans = memo<Float64Array[]>(2);

export const differencePanel: Panel = {
  name: "difference",
  title: "Difference",
  draw() {
    const metric = chosenMetric();
    const selection = selectionFor(seriesOf(metric));
    const sides = comparedSides();
    // A thread or a process is of one side, so it cannot select among both.
    const hasOwners = selection.tids.length > 0 || selection.process !== undefined;
    Object.assign(selection, { tids: [], process: undefined });
    const means = knownMeans(JSON.stringify([metric.name, selection, sides]), () => {
      const [before, after] = sides.map((operand) =>
        weightsBy("stack", metric, { ...selection, operand }).map(
          (weight) => weight / profile.operands[operand].count,
        ),
      );
      return [before.map((weight, stack) => weight + after[stack]), before];
    });
    // Two builds may differ in their names and folders, so functions are matched by name alone.
    const [both, old] = means.map((weights) => callTree(weights, "name", !state.recursion));
    const controls = graphControls(both, (sumIn) => compare(sumIn(both), sumIn(old)).join(", "), [
      "Width is old plus new.",
      swatch(changeColour(-1), "less"),
      swatch(changeColour(0), "the same"),
      swatch(changeColour(1), "more"),
    ]);
    controls.prepend(...sideChoices());
    return [
      headline(
        `${metric.doc}. ${compare(both.total[0], old.total[0]).join(", ")}`,
        diffCommand(sides, metric.name, selection),
      ),
      hasOwners && note("The chosen threads are of one side, so this compares all threads."),
      controls,
      ...drawBoxes(topBranch(both, state.invert !== "", old), {
        colour: (branch) => changeColour(1 - (2 * branch.old) / branch.total),
        describe: ({ branch }) => [nameOf(branch), ...compare(branch.total, branch.old)],
        handle: functionName,
      }),
    ];
  },
};
