// One function with its callers, callees and code. Where it recurses, the outer call counts.
import { callTree, childrenOf, outermost, sumByKey } from "../data/calls";
import { addTo, fraction, sum } from "../data/memo";
import { functionHandle, functionImage, functionName, profile } from "../data/payload";
import { chosenMetric, weightsBy } from "../data/selection";
import { formatAmount, formatShare } from "../data/units";
import { state } from "../state";
import { element, note } from "../widgets/dom";
import { functionLink } from "../widgets/names";
import { type Column, amountColumn, table, textColumn } from "../widgets/table";
import { codeListings } from "./code";
import { type Panel, metricHeadline } from "./panel";

type Neighbour = [fn: number, weight: number];

/** `none` names the weight that has no function, under the key -1. */
function wing(
  title: string,
  weights: Map<number, number>,
  none: string,
  whole: number,
): HTMLElement {
  const rows = [...weights]
    .filter(([, weight]) => weight)
    .sort((left, right) => right[1] - left[1]);
  const name = ([fn]: Neighbour): string => (fn < 0 ? none : functionName(fn));
  const columns: Column<Neighbour>[] = [
    amountColumn(
      "total",
      (row: Neighbour) => row[1],
      chosenMetric().unit,
      whole,
      sum(weights.values()),
    ),
    { ...textColumn("function", name), show: ([fn]) => [fn < 0 ? none : functionLink(fn)] },
    textColumn("image", ([fn]: Neighbour) => (fn < 0 ? "" : functionImage(fn)), "minor"),
  ];
  const list = table(rows, columns, { pageRows: 12, keepsAll: true });
  return element("section", { id: title.toLowerCase() }, element("h3", {}, title), list);
}

export const butterflyPanel: Panel = {
  name: "butterfly",
  title: "Callers and callees",
  draw() {
    const tree = callTree(weightsBy("stack"), "function");
    const heaviest = state.function ? undefined : sumByKey(tree).at(0);
    const name = heaviest ? functionHandle(heaviest.key) : state.function;
    const isNamed = (fn: number): boolean =>
      functionHandle(fn) === name || functionName(fn) === name;
    const callers = new Map<number, number>();
    const callees = new Map<number, number>();
    for (const node of outermost(tree, isNamed)) {
      addTo(callers, tree.keys[tree.parents[node]], tree.total[node]);
      addTo(callees, -1, tree.self[node]);
      for (const child of childrenOf(tree, node))
        addTo(callees, tree.keys[child], tree.total[child]);
    }
    const [total, whole] = [sum(callers.values()), tree.total[0]];
    if (!total)
      return [
        metricHeadline("functions"),
        note(name ? `${name} has no weight here.` : "There is nothing here."),
      ];
    const amount = `${formatAmount(total, chosenMetric().unit)}, ${formatShare(fraction(total, whole))}`;
    return [
      metricHeadline("butterfly", "--function", name),
      element("p", { class: "command" }, name, element("span", { class: "minor" }, `  ${amount}`)),
      element(
        "div",
        { class: "wings" },
        wing("Callers", callers, "[root]", whole),
        wing("Callees", callees, "[self]", whole),
      ),
      codeListings((place) => isNamed(profile.places.fn[place])),
    ];
  },
};
