// Evaluates a view's layout on the facts in a selection, as src/views/tally/tally.c does.
import {
  type Facts,
  type Layout,
  type Part,
  type Rule,
  SCOPE_ANY,
  SCOPE_COUNT,
  SCOPE_OWNER,
} from "./layout";
import { entryOf } from "./memo";
import { profile } from "./payload";
import { type Group, type Pile, type Value, compareValues, evaluate, labelOf } from "./piles";
import { type Selection, chosenThreads, startOf, visitRows } from "./selection";
import { formatAmount, formatShare } from "./units";

export interface TallyRow {
  cells: Value[];
  piles: Pile[];
}

export interface Tally {
  title: string | null;
  rows: TallyRow[];
  /** By column. */
  wholes: number[];
  isKnown: boolean[];
  /** Whether some rows or columns could not be worked out. */
  isPartial: boolean;
}

function bitsOf(mask: number): number[] {
  return [...Array(32).keys()].filter((bit) => (mask >> bit) & 1);
}

/** Returns null if the page has too little of the layout's facts. */
export function factsOf(layout: Layout | null): Facts | null {
  const facts = layout && profile.facts[layout.facts];
  const isUsable = layout?.parts.some(({ lists }) => !lists || facts?.rows.tickNs === 1);
  return layout && facts && isUsable && layout.place < facts.layoutCount ? facts : null;
}

/** `amountOf` gives a value of the fact, clipped to the range. */
export function visitFacts(
  facts: Facts,
  selection: Selection,
  visit: (row: number, amountOf: (value: number) => number) => void,
): void {
  const isChosen = chosenThreads(selection);
  const isWholeRun = !selection.tids.length && !selection.pids && !selection.process;
  const passes = new Uint8Array(SCOPE_COUNT * Math.max(1, isChosen.length));
  passes.fill(Number(isWholeRun), 0, SCOPE_COUNT)[SCOPE_ANY] = 1;
  isChosen.forEach((chosen, thread) => (passes[thread * SCOPE_COUNT + SCOPE_OWNER] = chosen));
  visitRows(facts.rows, selection.range, passes, visit);
}

function newPile(label: number, owner: number, valueCount: number): Pile {
  const values = Array<number>(valueCount).fill(0);
  return { label, owner, firstStart: Infinity, lastStart: 0, values, ranked: [] };
}

interface Piles {
  whole: Pile;
  grouped: Pile[];
  listed: Pile[];
}

function gather(layout: Layout, parts: Part[], facts: Facts, selection: Selection): Piles {
  const { rows, peakValues } = facts;
  const [labels, owners, valueCount] = [rows.keys.label, rows.keys.thread, rows.measures.length];
  const ranked = parts[0].rules.find(({ kind }) => kind === "percentile")?.value;
  const [groups, lists] = [false, true].map((wanted) => parts.some((one) => one.lists === wanted));
  const whole = newPile(0, 0, valueCount);
  const grouped = new Map<number, Pile>();
  const listed: Pile[] = [];
  const add = (pile: Pile, values: number[]): void => {
    for (let i = 0; i < valueCount; i++)
      pile.values[i] =
        (peakValues >> i) & 1 ? Math.max(pile.values[i], values[i]) : pile.values[i] + values[i];
  };
  const ownerCount = SCOPE_COUNT * (profile.threads.length + 1);
  visitFacts(facts, selection, (row, amountOf) => {
    const [label, owner, start] = [labels[row], owners[row], startOf(rows, row)];
    const values = whole.values.map((_, value) => amountOf(value));
    add(whole, values);
    if (lists)
      listed.push({
        label,
        owner,
        firstStart: start,
        lastStart: start,
        values,
        ranked: whole.ranked,
        fact: row,
      });
    if (!groups) return;
    const pile = entryOf(grouped, label * ownerCount + owner, () =>
      newPile(label, owner, valueCount),
    );
    add(pile, values);
    pile.firstStart = Math.min(pile.firstStart, start);
    pile.lastStart = Math.max(pile.lastStart, start);
    if (ranked !== undefined && values[layout.counted])
      pile.ranked.push(values[ranked], values[layout.counted]);
  });
  return { whole, grouped: [...grouped.values()], listed };
}

function groupsOf(part: Part, facts: Facts, { whole, grouped, listed }: Piles): Group[] {
  const [keys, needed, neededValues] = [part.keys, part.needsLabels, part.needsValues].map(bitsOf);
  const hasLabels = (pile: Pile): boolean => needed.every((at) => labelOf(facts, pile.label, at));
  const byKey = new Map<string, Pile[]>();
  for (const pile of part.lists ? [] : grouped.filter(hasLabels))
    entryOf(byKey, keys.map((at) => facts.labels[at][pile.label]).join(), (): Pile[] => []).push(
      pile,
    );
  const all = part.lists ? listed.filter(hasLabels).map((pile) => [pile]) : [...byKey.values()];
  return (all.length || !part.isAlwaysShown ? all : [[]])
    .filter((piles) => neededValues.every((value) => piles.some(({ values }) => values[value])))
    .map((piles) => ({ facts, piles, whole }));
}

function rowsOf(part: Part, facts: Facts, piles: Piles): TallyRow[] {
  const ordered = groupsOf(part, facts, piles)
    .map((group) => ({ group, keys: part.order.map(({ rule }) => evaluate(group, rule)) }))
    .sort((left, right) => {
      let order = 0;
      for (let i = 0; i < part.order.length && !order; i++)
        order = compareValues(left.keys[i], right.keys[i]) * (part.order[i].rises ? -1 : 1);
      return order;
    });
  const rows = ordered.slice(0, part.limit || undefined).map(({ group }) => ({
    cells: part.rules.map((rule) => evaluate(group, rule)),
    piles: group.piles,
  }));
  part.rules.forEach(({ kind }, column) => {
    for (let at = rows.length - 1; kind === "sinceLast" && at > 0; at--) {
      const gap = Number(rows[at].cells[column]) - Number(rows[at - 1].cells[column]);
      if (gap >= 0) rows[at].cells[column] = gap;
    }
  });
  return rows;
}

export function tally(layout: Layout, facts: Facts, selection: Selection): Tally {
  const isExact = facts.rows.tickNs === 1;
  const parts = layout.parts.filter(({ lists }) => isExact || !lists);
  const piles = gather(layout, parts, facts, selection);
  const overAll = (rule: Rule): number =>
    Number(evaluate({ facts, piles: [piles.whole], whole: piles.whole }, rule));
  const figures = layout.figures.map(({ rule, unit }) =>
    unit === "%" ? formatShare(overAll(rule)) : formatAmount(overAll(rule), unit),
  );
  const isKnown = layout.columns.map(
    (_, column) => isExact || parts.every(({ rules }) => !rules[column].needsEach),
  );
  return {
    title: layout.title?.replaceAll("{}", () => figures.shift() ?? "") ?? null,
    rows: parts.flatMap((part) => rowsOf(part, facts, piles)),
    wholes: layout.columns.map(({ whole }) => overAll(whole)),
    isKnown,
    isPartial: parts.length < layout.parts.length || isKnown.includes(false),
  };
}
