// One row of a view, opened: how long its spans were and when the longest, and its stacks.
import { type Facts, type Layout, SCOPE_COUNT, SCOPE_OWNER } from "../data/layout";
import { addTo, largest, sum } from "../data/memo";
import { type Thread, profile } from "../data/payload";
import { type Pile, rankingOf } from "../data/piles";
import { type Range, type Selection, formatRange, startOf } from "../data/selection";
import { visitFacts } from "../data/tally";
import { formatAmount, formatTime } from "../data/units";
import { state } from "../state";
import { type Child, choice, element, link, note, toolbar } from "../widgets/dom";
import { type Column, amountColumn, table, textColumn } from "../widgets/table";
import { plainFlameGraph } from "./flame";
import { toStacksOf, toTimeOf } from "./panel";

const MAX_SPANS = 5;

interface Span extends Range {
  thread: Thread;
}

/** Visits the facts of a row that belong to a thread. */
function visitRow(
  facts: Facts,
  piles: Pile[],
  selection: Selection,
  visit: (row: number, amountOf: (value: number) => number) => void,
): void {
  const labels = new Set(piles.map(({ label }) => label));
  const only = piles.at(0)?.fact;
  const { label, thread } = facts.rows.keys;
  visitFacts(facts, selection, (row, amountOf) => {
    const isOwn = only === undefined ? labels.has(label[row]) : row === only;
    if (isOwn && thread[row] % SCOPE_COUNT === SCOPE_OWNER) visit(row, amountOf);
  });
}

/** Of equally long ones, it gives the first. */
function longestSpans(layout: Layout, facts: Facts, piles: Pile[], selection: Selection): Span[] {
  const { rows } = facts;
  const hasPercentiles = layout.parts[0].rules.some(({ kind }) => kind === "percentile");
  const counted = hasPercentiles ? layout.counted : layout.stacks.at(0)?.value;
  const spans: Span[] = [];
  visitRow(facts, piles, selection, (row, amountOf) => {
    const [start, length] = [startOf(rows, row), rows.hasSpans ? rows.keys.length[row] : 0];
    const at = spans.findLastIndex((span) => span.end - span.start >= length) + 1;
    if (at >= MAX_SPANS || (counted !== undefined && !amountOf(counted))) return;
    const thread = profile.threads[(rows.keys.thread[row] - SCOPE_OWNER) / SCOPE_COUNT];
    spans.splice(at, 0, { start, end: start + length, thread });
    spans.splice(MAX_SPANS);
  });
  return spans;
}

function spanTable(spans: Span[]): HTMLElement {
  const hasLengths = spans.some(({ start, end }) => end > start);
  const stacks: Column<Span> = {
    name: "then",
    look: "text",
    value: (span) => formatRange(span),
    show: (span) => [link("its thread's stacks", toStacksOf(span, span.thread))],
  };
  const columns = [
    ...(hasLengths ? [amountColumn("length", ({ start, end }: Span) => end - start, "ns")] : []),
    textColumn(
      "at",
      ({ start }: Span) => formatTime(start),
      "",
      (span) => toTimeOf(span, span.thread),
    ),
    textColumn("thread", ({ thread }: Span) => `${thread.name} ${thread.tid || thread.pid}`),
    ...(hasLengths ? [stacks] : []),
  ];
  const list = table(spans, columns, { keepsOrder: true, keepsAll: true });
  return element(
    "section",
    { id: "spans" },
    element("h3", {}, hasLengths ? "The longest" : "The first"),
    list,
  );
}

/** Each bar is for lengths up to twice those of the last. Rare ones stay visible, as they matter most. */
function histogram(piles: Pile[]): Child {
  const counts = new Map<number, number>();
  for (const [length, count] of rankingOf(piles))
    addTo(counts, Math.floor(Math.log2(Math.max(length, 1))), count);
  const powers = [...counts.keys()];
  if (sum(counts.values()) < 2) return null;
  const all = Array.from({ length: largest(powers) - powers[0] + 1 }, (_, i) => powers[0] + i);
  const countOf = (power: number): number => counts.get(power) ?? 0;
  const most = largest(counts.values());
  const bars: Column<number> = {
    name: "share",
    look: "text",
    value: countOf,
    show: (power) => {
      const width = countOf(power) && Math.max(1, (200 * countOf(power)) / most);
      return [element("i", { class: "count-bar", style: `width:${width}px` })];
    },
  };
  const columns = [
    amountColumn("from", (power: number) => 2 ** power, "ns"),
    amountColumn("below", (power: number) => 2 ** (power + 1), "ns"),
    amountColumn("count", countOf, ""),
    bars,
  ];
  const list = table(all, columns, { keepsOrder: true, keepsAll: true });
  return element("section", { id: "histogram" }, element("h3", {}, "Lengths"), list);
}

function drawStacks(layout: Layout, facts: Facts, piles: Pile[], selection: Selection): Child[] {
  const chosen = layout.stacks.find(({ title }) => title === state.stacks) ?? layout.stacks[0];
  const weights = new Float64Array(profile.stacks.back.length);
  const { stack } = facts.rows.keys;
  let total = 0;
  visitRow(facts, piles, selection, (row, amountOf) => {
    weights[stack[row]] += amountOf(chosen.value);
    total += amountOf(chosen.value);
  });
  const options = layout.stacks.map(({ title }): [string, string] => [title, title]);
  return [
    toolbar(
      element("h3", {}, `${chosen.title}: ${formatAmount(total, "ns")}`),
      options.length > 1 && choice("stacks", "Stacks of", options, chosen.title),
    ),
    ...(total ? plainFlameGraph(weights, "ns") : [note("There is nothing here.")]),
  ];
}

export function rowDetails(
  layout: Layout,
  facts: Facts,
  piles: Pile[],
  selection: Selection,
): Child[] {
  const spans = longestSpans(layout, facts, piles, selection);
  return [
    spans.length > 0 && spanTable(spans),
    facts.rows.tickNs === 1 && histogram(piles),
    ...(facts.hasStacks ? drawStacks(layout, facts, piles, selection) : []),
  ];
}
