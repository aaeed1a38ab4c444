// The call tree and its inverse, as tables whose rows open and close.
import { type Branch, topBranch } from "../data/branches";
import { callTree } from "../data/calls";
import { sum } from "../data/memo";
import { functionBrief, functionName, profile } from "../data/payload";
import { chosenMetric, weightsBy } from "../data/selection";
import { go, state } from "../state";
import { type Child, button, element, note, searchTest } from "../widgets/dom";
import { functionLink } from "../widgets/names";
import { type Column, amountColumn, sorted, table } from "../widgets/table";
import { type Panel, functionColumns, metricHeadline } from "./panel";

/** A branch with this share of the tree starts open. */
const OPEN_SHARE = 0.1;
const MAX_INDENT = 48;

interface Row {
  branch: Branch;
  depth: number;
  /** A hash of its path, by which the address lists the rows that were opened or closed. */
  id: number;
  isOpen: boolean;
}

function keepMatching(weights: Float64Array, matches: (name: string) => boolean): Float64Array {
  const { keys, parents, nodeOfStack } = callTree(weights, "function");
  const hasMatch = new Uint8Array(keys.length);
  const isMatch = Array.from(profile.functions.name, (name) => matches(profile.texts[name]));
  for (let node = 1; node < keys.length; node++)
    hasMatch[node] = hasMatch[parents[node]] | Number(isMatch[keys[node]]);
  return weights.map((weight, stack) => weight * hasMatch[nodeOfStack[stack]]);
}

function toggled(): Set<string> {
  return new Set(state.open.split(".").filter(Boolean));
}

function nameCell({ branch, depth, id, isOpen }: Row): Child[] {
  const key = id.toString(36);
  const [name, brief] = [functionName(branch.fn), functionBrief(branch.fn)];
  const toggle = button(`row-${key}`, isOpen ? "▾" : "▸", () => {
    const keys = toggled();
    if (!keys.delete(key)) keys.add(key);
    go({ open: [...keys].join(".") }, true);
  });
  toggle.className = branch.children().length ? "twist" : "twist leaf";
  toggle.ariaExpanded = String(isOpen);
  toggle.ariaLabel = name;
  toggle.style.marginLeft = `${12 * (depth % MAX_INDENT)}px`;
  const text = searchTest()?.(name) ? element("mark", {}, brief) : brief;
  const level = depth >= MAX_INDENT && element("span", { class: "minor" }, `${depth} deep `);
  return [toggle, level, functionLink(branch.fn, text)];
}

function visibleRows(top: Branch, columns: Column<Row>[], maxOpenDepth: number): Row[] {
  const flipped = toggled();
  const rows: Row[] = [];
  const pending = [{ branch: top, depth: -1, id: 0, isOpen: true }];
  for (let row; (row = pending.pop());) {
    if (row.depth >= 0) rows.push(row);
    if (!row.isOpen) continue;
    const { depth, id: parent } = row;
    const children = row.branch.children().map((branch) => {
      const id = (Math.imul(parent, 0x9e3779b1) + branch.fn + 1) >>> 0;
      const startsOpen = depth < maxOpenDepth && branch.total >= OPEN_SHARE * top.total;
      return { branch, depth: depth + 1, id, isOpen: startsOpen !== flipped.has(id.toString(36)) };
    });
    for (const child of sorted(children, columns).reverse()) pending.push(child);
  }
  return rows;
}

function drawTree(isInverted: boolean): Child[] {
  const matches = searchTest();
  const weights = weightsBy("stack");
  const whole = sum(weights);
  const tree = callTree(matches ? keepMatching(weights, matches) : weights, "function");
  const { unit } = chosenMetric();
  const [name, image] = functionColumns((row: Row) => row.branch.fn);
  const columns: Column<Row>[] = [
    amountColumn("total", (row) => row.branch.total, unit, whole, whole),
    ...(isInverted ? [] : [amountColumn("self", (row: Row) => row.branch.self, unit, whole)]),
    { ...name, look: "text wide", show: nameCell },
    image,
  ];
  const rows = visibleRows(topBranch(tree, isInverted), columns, isInverted ? 1 : Infinity);
  return [
    metricHeadline(isInverted ? "callers" : "tree"),
    isInverted && note("Each function has its own weight, and opens to show who called it."),
    matches && note("Only the stacks that have a function that matches the search are counted."),
    table(rows, columns, { keepsOrder: true, keepsAll: true, sorts: true, pageRows: 500 }),
  ];
}

export const treePanel: Panel = { name: "tree", title: "Call tree", draw: () => drawTree(false) };
export const callersPanel: Panel = {
  name: "callers",
  title: "Inverted tree",
  draw: () => drawTree(true),
};
