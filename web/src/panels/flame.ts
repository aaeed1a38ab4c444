// The flame graph of the chosen metric, and its inverse.
import { type Branch, topBranch } from "../data/branches";
import { type Tree, callTree, outermost } from "../data/calls";
import { addTo, fraction, memo, sum } from "../data/memo";
import {
  functionBrief,
  functionHandle,
  functionImage,
  functionName,
  profile,
} from "../data/payload";
import { weightsByProgram } from "../data/programs";
import { chosenMetric, everything, weightsBy } from "../data/selection";
import { formatAmount, formatShare } from "../data/units";
import { go, state } from "../state";
import { NEUTRAL, tint, varied } from "../widgets/canvas";
import {
  type Child,
  button,
  checkbox,
  element,
  note,
  searchTest,
  swatch,
  toolbar,
} from "../widgets/dom";
import { type Box, flameGraph } from "../widgets/flame_graph";
import { toFunction } from "../widgets/names";
import { type Panel, metricHeadline } from "./panel";

const COLOURED_IMAGES = 7;

export function nameOf({ fn, program }: Branch): string {
  return fn < 0 ? (program ?? "all") : functionName(fn);
}

function withShare(weight: number, whole: number, unit: string): string {
  return `${formatAmount(weight, unit)} (${formatShare(fraction(weight, whole))})`;
}

const imageColours = memo<Map<string, string>>();

/** The heaviest images of the whole run get a colour each, which no selection changes. */
function coloursOfImages(): Map<string, string> {
  const metric = chosenMetric();
  return imageColours(JSON.stringify([metric.name, state.side]), () => {
    const tree = callTree(weightsBy("stack", metric, everything()), "function");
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

export interface GraphStyle {
  colour: (branch: Branch) => string;
  describe: (box: Box) => string[];
  /** What --function calls a box. */
  handle: (fn: number) => string;
}

export function drawBoxes(top: Branch, { colour, describe, handle }: GraphStyle): Child[] {
  if (!top.total) return [note("There is nothing here.")];
  const matches = searchTest();
  return flameGraph(top, {
    label: (branch) => (branch.fn < 0 ? nameOf(branch) : functionBrief(branch.fn)),
    describe,
    colour: (branch) => (!matches || matches(nameOf(branch)) ? colour(branch) : null),
    open(branch): void {
      if (branch.fn >= 0) go(toFunction(handle(branch.fn)));
    },
  });
}

/** `describeFound` is given a function that sums a tree of this one's shape over the matches of the search. */
export function graphControls(
  tree: Tree,
  describeFound: (sumIn: (other: Tree) => number) => string,
  legend: Child[],
): HTMLElement {
  const matches = searchTest();
  const found = matches && outermost(tree, (fn) => matches(functionName(fn)));
  const zoomOut = (): void => {
    go({ zoom: "" });
  };
  return toolbar(
    checkbox("invert", "Invert", { zoom: "" }),
    checkbox("recursion", "Show recursion", { zoom: "" }),
    button("unzoom", "Zoom out", zoomOut, state.zoom !== ""),
    found &&
      element(
        "b",
        { id: "found" },
        `Matches: ${describeFound(({ total }) => sum(found.map((node) => total[node])))}`,
      ),
    element("span", { class: "legend" }, ...legend),
  );
}

function usualStyle(whole: number, unit: string): GraphStyle {
  const colours = coloursOfImages();
  return {
    colour: ({ fn }) => (fn < 0 ? NEUTRAL : varied(colours.get(functionImage(fn)) ?? NEUTRAL, fn)),
    describe: ({ branch, parent }) =>
      [
        nameOf(branch),
        `Total: ${withShare(branch.total, whole, unit)}`,
        branch.self ? `Self: ${withShare(branch.self, whole, unit)}` : "",
        parent?.parent ? `${formatShare(branch.total / parent.branch.total)} of the box above` : "",
        branch.fn < 0 ? "" : functionImage(branch.fn),
      ].filter(Boolean),
    handle: functionHandle,
  };
}

export function plainFlameGraph(weights: Float64Array, unit: string): Child[] {
  const tree = callTree(weights, "function");
  return drawBoxes(topBranch(tree, false), usualStyle(tree.total[0], unit));
}

/** A program's `fn` stands for its name in the address, whatever the selection. */
function overPrograms(top: Branch, programs: Map<string, Float64Array>): Branch {
  const branches = [...programs]
    .map(([program, weights]) => ({
      ...topBranch(callTree(weights, "function", !state.recursion), false),
      fn: -3 - profile.threads.findIndex(({ process }) => process === program),
      program,
    }))
    .filter(({ total }) => total)
    .sort((left, right) => right.total - left.total);
  return { ...top, children: () => branches };
}

export const flamePanel: Panel = {
  name: "flame",
  title: "Flame graph",
  draw() {
    const { unit } = chosenMetric();
    const tree = callTree(weightsBy("stack"), "function", !state.recursion);
    const top = topBranch(tree, state.invert !== "");
    const programs = state.invert ? null : weightsByProgram();
    const legend = [...coloursOfImages()].map(([image, shade]) => swatch(shade, image));
    return [
      metricHeadline(state.invert ? "callers" : "tree"),
      graphControls(tree, (sumIn) => withShare(sumIn(tree), top.total, unit), legend),
      ...drawBoxes(programs ? overPrograms(top, programs) : top, usualStyle(top.total, unit)),
    ];
  },
};
