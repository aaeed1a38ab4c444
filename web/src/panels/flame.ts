// The flame graph of the chosen metric, its inverse, and the difference between two recordings.
import { type Branch, topBranch } from "../data/branches";
import { type Tree, callTree, outermost } from "../data/calls";
import { addTo, fraction, memo, sum } from "../data/memo";
import { functionImage, functionName, profile } from "../data/payload";
import { chosenMetric, selectionFor, seriesOf, weightsBy } from "../data/selection";
import { formatAmount, formatShare, pathTail } from "../data/units";
import { go, state } from "../state";
import { NEUTRAL, tint, varied } from "../widgets/canvas";
import {
  type Child,
  button,
  checkbox,
  choice,
  element,
  note,
  searchTest,
  swatch,
  toolbar,
} from "../widgets/dom";
import { type Box, flameGraph } from "../widgets/flame_graph";
import { type Panel, metricHeadline, toFunction } from "./panel";

const COLOURED_IMAGES = 7;
const [LESS, SAME, MORE] = [
  [86, 164, 233],
  [226, 228, 231],
  [240, 130, 50],
];

function label({ fn }: Branch): string {
  return fn < 0 ? "all" : functionName(fn);
}

function withShare(weight: number, whole: number): string {
  return `${formatAmount(weight, chosenMetric().unit)} (${formatShare(fraction(weight, whole))})`;
}

const imageColours = memo<Map<string, string>>();

/** The heaviest images of the whole run get a colour each, which no selection changes. */
function coloursOfImages(): Map<string, string> {
  const metric = chosenMetric();
  return imageColours(metric.name, () => {
    const tree = callTree(weightsBy("stack", metric, { range: null, tids: [] }), "function");
    const { image } = profile.functions;
    const weights = new Map<number, number>();
    for (let node = 1; node < tree.keys.length; node++)
      if (tree.total[node] && image[tree.keys[node]])
        addTo(weights, image[tree.keys[node]], tree.total[node]);
    const heaviest = [...weights]
      .sort((left, right) => right[1] - left[1])
      .slice(0, COLOURED_IMAGES);
    return new Map(heaviest.map(([id], rank) => [profile.texts[id], tint(rank)]));
  });
}

function drawGraph(
  tree: Tree,
  old: Tree | undefined,
  colour: (branch: Branch) => string,
  describe: (box: Box) => string[],
  legend: Child[],
): Child[] {
  const matches = searchTest();
  const found = matches && outermost(tree, (fn) => matches(functionName(fn)));
  const weightFound = sum(found?.map((node) => tree.total[node]) ?? []);
  const zoomOut = (): void => {
    go({ zoom: "" });
  };
  const controls = toolbar(
    checkbox("invert", "Invert", { zoom: "" }),
    checkbox("recursion", "Show recursion", { zoom: "" }),
    button("unzoom", "Zoom out", zoomOut, state.zoom !== ""),
    found && element("b", { id: "found" }, `Matches: ${withShare(weightFound, tree.total[0])}`),
    element("span", { class: "legend" }, ...legend),
  );
  if (!tree.total[0]) return [controls, note("There is nothing here.")];
  const graph = flameGraph(topBranch(tree, state.invert !== "", old), {
    label,
    describe,
    colour: (branch) => (!matches || matches(label(branch)) ? colour(branch) : null),
    open(branch): void {
      if (branch.fn >= 0) go(toFunction(label(branch)));
    },
  });
  return [controls, ...graph];
}

export const flamePanel: Panel = {
  name: "flame",
  title: "Flame graph",
  draw() {
    const tree = callTree(weightsBy("stack"), "function", !state.recursion);
    const colours = coloursOfImages();
    const colour = ({ fn }: Branch): string =>
      fn < 0 ? NEUTRAL : varied(colours.get(functionImage(fn)) ?? NEUTRAL, fn);
    const describe = ({ branch, parent }: Box): string[] =>
      [
        label(branch),
        `Total: ${withShare(branch.total, tree.total[0])}`,
        branch.self ? `Self: ${withShare(branch.self, tree.total[0])}` : "",
        parent?.parent ? `${formatShare(branch.total / parent.branch.total)} of the box above` : "",
        parent ? functionImage(branch.fn) : "",
      ].filter(Boolean);
    const legend = [...colours].map(([image, shade]) => swatch(shade, image));
    return [
      metricHeadline(state.invert ? "callers" : "tree"),
      ...drawGraph(tree, undefined, colour, describe, legend),
    ];
  },
};

/** `change` runs from -1, for what is gone, to 1, for what is new. */
function changeColour(change: number): string {
  const strength = Math.min(1, Math.sqrt(Math.abs(change)) * 1.2 * Number(Math.abs(change) > 0.01));
  const target = change < 0 ? LESS : MORE;
  return `rgb(${SAME.map((same, i) => Math.round(same + strength * (target[i] - same))).join()})`;
}

const bothSides = memo<Float64Array>(2);

export const differencePanel: Panel = {
  name: "difference",
  title: "Difference",
  draw() {
    const metric = chosenMetric();
    const selection = selectionFor(seriesOf(metric));
    const names = profile.recordings.map((path, i): [string, string] => [
      String(i),
      `${i + 1}: ${pathTail(path)}`,
    ]);
    const sides = [state.old, state.new].map((given, side) =>
      names.some(([id]) => id === given) ? Number(given) : side,
    );
    const [before, after] = sides.map((recording) =>
      weightsBy("stack", metric, { ...selection, recording }),
    );
    const both = bothSides(JSON.stringify([metric.name, selection, sides]), () =>
      before.map((weight, stack) => weight + after[stack]),
    );
    // Two builds may differ in their names and folders, so functions are matched by name alone.
    const [tree, old] = [both, before].map((weights) =>
      callTree(weights, "name", !state.recursion),
    );
    const compare = (total: number, first: number): string[] => {
      const change = total - 2 * first;
      const sign = change > 0 ? "+" : "";
      const ratio = first ? `${sign}${formatShare(change / first)}` : "new";
      return [
        `Old: ${formatAmount(first, metric.unit)}`,
        `New: ${formatAmount(total - first, metric.unit)}`,
        `Change: ${sign}${formatAmount(change, metric.unit)} (${ratio})`,
      ];
    };
    return [
      toolbar(
        element("h2", {}, `${metric.doc}. ${compare(tree.total[0], old.total[0]).join(", ")}`),
        choice("old", "Old", names, String(sides[0])),
        choice("new", "New", names, String(sides[1])),
      ),
      ...drawGraph(
        tree,
        old,
        (branch) => changeColour(1 - (2 * branch.old) / branch.total),
        ({ branch }) => [label(branch), ...compare(branch.total, branch.old)],
        [
          "Width is old plus new.",
          swatch(changeColour(-1), "less"),
          swatch(changeColour(0), "the same"),
          swatch(changeColour(1), "more"),
        ],
      ),
    ];
  },
};
