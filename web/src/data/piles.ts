// What each rule of a layout makes of the facts of a row, as in src/views/tally/piles.c.
import type { Facts, Rule } from "./layout";
import { addTo, fraction, largest, sum } from "./memo";
import { profile } from "./payload";
import { fixed } from "./units";

export type Value = string | number;

/** The facts of one thread that have the same labels. */
export interface Pile {
  label: number;
  owner: number;
  firstStart: number;
  lastStart: number;
  values: number[];
  /** Each fact's value for percentiles, and then how often it counts. */
  ranked: number[];
  /** The row of its one fact, if it is listed. */
  fact?: number;
}

/** Each value with its count, from the least up. */
export type Ranking = [value: number, count: number][];

export function rankingOf(piles: Pile[]): Ranking {
  const counts = new Map<number, number>();
  for (const { ranked } of piles)
    for (let i = 0; i < ranked.length; i += 2) addTo(counts, ranked[i], ranked[i + 1]);
  return [...counts].sort((left, right) => left[0] - right[0]);
}

export interface Group {
  facts: Facts;
  piles: Pile[];
  whole: Pile;
  sorted?: Ranking;
}

export function labelOf(facts: Facts, set: number, label: number): Value {
  const code = facts.labels[label][set];
  if ((facts.textLabels >> label) & 1) return profile.texts[code];
  return code % 2 ? -(code + 1) / 2 : code / 2;
}

export function compareValues(left: Value, right: Value): number {
  const order = Number(left > right) - Number(left < right);
  return typeof left === "string" ? order : -order;
}

function sumOf({ piles }: Group, value: number): number {
  return sum(piles.map(({ values }) => values[value]));
}

function largestOf({ piles }: Group, value: number): number {
  return largest(piles.map(({ values }) => values[value]));
}

function percentileOf(group: Group, { value, other }: Rule): number {
  if (group.piles.at(0)?.fact !== undefined) return largestOf(group, value);
  group.sorted ??= rankingOf(group.piles);
  let rank = Math.ceil((other * sum(group.sorted.map(([, count]) => count))) / 100);
  return group.sorted.find(([, count]) => (rank -= count) <= 0)?.[0] ?? 0;
}

function sumsBy<Key>(
  { piles }: Group,
  keyOf: (pile: Pile) => Key,
  value: number,
): Map<Key, number> {
  const sums = new Map<Key, number>();
  for (const pile of piles) addTo(sums, keyOf(pile), pile.values[value]);
  return sums;
}

function heaviestOf(group: Group, { kind, label, value }: Rule): Value {
  const ranked = [...sumsBy(group, (pile) => labelOf(group.facts, pile.label, label), value)]
    .filter(([text]) => text)
    .sort((left, right) => right[1] - left[1] || compareValues(left[0], right[0]));
  if (kind === "heaviest") return ranked.at(0)?.[0] ?? "";
  const whole = sumOf(group, value);
  return ranked
    .slice(0, 3)
    .filter(([, weight]) => weight > Math.floor(whole / 100))
    .map(([text, weight]) => `${text} ${fixed((100 * weight) / whole, 0)}%`)
    .join(", ");
}

function acrossThreads(group: Group, { kind, value, other }: Rule): number {
  const sums = sumsBy(group, (pile) => pile.owner, value);
  if (kind === "threads") return sums.size;
  const divisor = other < 0 ? 1 : Number(labelOf(group.facts, group.piles[0].label, other));
  return Math.floor(largest(sums.values()) / Math.max(divisor, 1));
}

function chosenLabel({ facts, piles }: Group, { kind, label }: Rule): Value {
  let chosen: Pile | undefined;
  for (const pile of piles)
    if (
      kind === "latest"
        ? labelOf(facts, pile.label, label) && (!chosen || pile.lastStart > chosen.lastStart)
        : !chosen || pile.firstStart < chosen.firstStart
    )
      chosen = pile;
  if (chosen) return labelOf(facts, chosen.label, label);
  return (facts.textLabels >> label) & 1 ? "" : 0;
}

/** For "sinceLast" it gives the label. */
export function evaluate(group: Group, rule: Rule): Value {
  switch (rule.kind) {
    case "fixed":
      return rule.text ?? rule.label;
    case "sum":
      return sumOf(group, rule.value);
    case "isZero":
      return Number(!sumOf(group, rule.value));
    case "largest":
      return largestOf(group, rule.value);
    case "percentile":
      return percentileOf(group, rule);
    case "ratio":
      return fraction(sumOf(group, rule.value), sumOf(group, rule.other));
    case "share":
      return Math.min(1, fraction(sumOf(group, rule.value), group.whole.values[rule.other]));
    case "heaviest":
    case "shares":
      return heaviestOf(group, rule);
    case "threads":
    case "threadSum":
      return acrossThreads(group, rule);
    default:
      return chosenLabel(group, rule);
  }
}
