// The chosen metric, range, threads and side, and the weights that they leave.
import { state } from "../state";
import { memo, once } from "./memo";
import { type Metric, type Operand, type Rows, type Series, type Thread, profile } from "./payload";
import { formatTime, parseTime } from "./units";

/** From `start`, up to but not including `end`. */
export interface Range {
  start: number;
  end: number;
}

export interface Selection {
  range: Range | null;
  /** The kernel's ids; none means all. */
  tids: number[];
  pids?: number[];
  /** One program of one process, as processKey gives it. */
  process?: string;
  /** An index into the profile's operands; without it, all of the recordings count. */
  operand?: number;
}

export function parseRange(text: string): Range | null {
  const [first, last = "?", ...rest] = text.split(/\.\./);
  const start = first.trim() ? parseTime(first) : 0;
  const runEnd = Math.ceil((Math.max(profile.duration, start) + 1) / 1000) * 1000;
  const end = last.trim() ? parseTime(last) : runEnd;
  return start < end && !rest.length ? { start, end } : null;
}

export function formatRange({ start, end }: Range): string {
  return `${formatTime(start)}..${formatTime(end)}`;
}

export function chosenTids(): number[] {
  return (state.threads.match(/\d+/g) ?? []).map(Number);
}

export function processKey({ run, processId }: Thread): string {
  return `${run}.${processId}`;
}

/** Returns a thread of the process that is chosen, if one is. */
export function chosenProcess(): Thread | undefined {
  return state.process
    ? profile.threads.find((one) => processKey(one) === state.process)
    : undefined;
}

/** In a comparison, all panels but the two that compare show one side. */
export function chosenSide(): number | undefined {
  return profile.compares ? Number(state.side !== "old") : undefined;
}

export function hasRecording(operand: Operand | undefined, recording: number): boolean {
  return !operand || (recording >= operand.first && recording < operand.first + operand.count);
}

export function isShown(recording: number): boolean {
  return hasRecording(profile.operands.at(chosenSide() ?? Infinity), recording);
}

export function hasSelection(): boolean {
  return (
    parseRange(state.time) !== null || chosenTids().length > 0 || chosenProcess() !== undefined
  );
}

/** All that the page has of the chosen side. */
export function everything(): Selection {
  return { range: profile.bounds, tids: [], operand: chosenSide() };
}

/** The range is widened to whole ticks of these rows, so that its sums are exact. */
export function selectionOf(all: Rows[]): Selection {
  const tick = Math.max(1, ...all.map((rows) => rows.tickNs));
  const asked = parseRange(state.time);
  const range = asked && {
    start: Math.max(Math.floor(asked.start / tick) * tick, profile.bounds?.start ?? 0),
    end: Math.min(Math.ceil(asked.end / tick) * tick, profile.bounds?.end ?? Infinity),
  };
  return {
    range: range && range.start < range.end ? range : profile.bounds,
    tids: chosenTids(),
    process: chosenProcess() && state.process,
    operand: chosenSide(),
  };
}

export function selectionFor(series: Series[]): Selection {
  const selection = selectionOf(series.map(({ rows }) => rows));
  return series.every((one) => one.hasTime) ? selection : { ...selection, range: null };
}

export function seriesOf(metric: Metric): Series[] {
  return metric.parts.map((part) => profile.series[part.series]);
}

const firstMetric = once(
  (): Metric =>
    profile.metrics.find((metric) => metric.name === profile.firstMetric) ??
    profile.metrics.find(({ hasData }) => hasData) ??
    profile.metrics.at(0) ?? {
      name: "cpu",
      doc: "CPU time",
      unit: "ns",
      parts: [],
      hasData: false,
    },
);

export function chosenMetric(): Metric {
  return profile.metrics.find((metric) => metric.name === state.metric) ?? firstMetric();
}

/** Returns the first row whose tick starts at `time` or later. */
export function rowAt(rows: Rows, time: number): number {
  let low = 0;
  let high = rows.keys.thread.length;
  const ticks = rows.keys.tick;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ticks[middle] * rows.tickNs < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function startOf(rows: Rows, row: number): number {
  return rows.keys.tick[row] * rows.tickNs + (rows.hasSpans ? rows.keys.offset[row] : 0);
}

/** Returns 1 for each thread that is selected. */
export function chosenThreads({ tids, pids, process, operand }: Selection): Uint8Array {
  const wanted = new Set(tids);
  const side = profile.operands.at(operand ?? Infinity);
  const passes = (thread: Thread): boolean =>
    (!wanted.size || wanted.has(thread.tid)) &&
    (!pids || pids.includes(thread.pid)) &&
    (!process || processKey(thread) === process) &&
    hasRecording(side, thread.recording);
  return Uint8Array.from(profile.threads, (thread) => Number(passes(thread)));
}

/** By the rule of src/query/scan/extent.c. */
function partBefore(offset: number, length: number, amount: number): number {
  if (offset >= length) return amount;
  return amount === length ? offset : Math.floor(amount * (offset / length));
}

/**
 * Visits the rows that meet the range, and whose `thread` passes. While it is at a row, `amountOf`
 * gives that row's measures, with a span's clipped to the range.
 */
export function visitRows(
  rows: Rows,
  range: Range | null,
  passes: Uint8Array,
  visit: (row: number, amountOf: (measure: number) => number) => void,
): void {
  const threads = rows.keys.thread;
  const lengths = range && rows.hasSpans ? rows.keys.length : null;
  const first = range ? rowAt(rows, Math.floor(range.start / rows.tickNs) * rows.tickNs) : 0;
  const end = range ? rowAt(rows, range.end) : threads.length;
  const columns: (Rows["measures"][number] | undefined)[] = [];
  let [row, length, from, to] = [0, 0, 0, 0];
  const amountOf = (measure: number): number => {
    const amount = (columns[measure] ??= rows.measures[measure])[row];
    if (!length || !((rows.spread >>> measure) & 1)) return amount;
    return partBefore(to, length, amount) - partBefore(from, length, amount);
  };
  for (row = lengths ? 0 : first; row < end; row++) {
    if (!passes[threads[row]]) continue;
    length = lengths ? lengths[row] : 0;
    if (range && length) {
      from = Math.max(0, range.start - startOf(rows, row));
      to = range.end - startOf(rows, row);
    }
    if (length ? from < length && to > 0 : row >= first) visit(row, amountOf);
  }
}

/** Gives the weight of each selected row of a metric to the function that `adderOf` makes for its rows. */
export function visitWeights(
  metric: Metric,
  selection: Selection,
  adderOf: (rows: Rows) => (row: number, weight: number) => void,
): void {
  const passes = chosenThreads(selection);
  for (const { series, measure } of metric.parts) {
    const { rows } = profile.series[series];
    const add = adderOf(rows);
    visitRows(rows, selection.range, passes, (row, amountOf) => {
      add(row, amountOf(measure));
    });
  }
}

const knownWeights = memo<Float64Array>();

/** Returns the metric's weight for each stack or each thread. Equal questions get the same array. */
export function weightsBy(
  key: "stack" | "thread",
  metric = chosenMetric(),
  selection = selectionFor(seriesOf(metric)),
): Float64Array {
  return knownWeights(JSON.stringify([key, metric.name, selection]), () => {
    const weights = new Float64Array(
      (key === "stack" ? profile.stacks.back : profile.threads).length,
    );
    visitWeights(metric, selection, (rows) => {
      const keys = rows.keys[key];
      return (row, weight) => (weights[keys[row]] += weight);
    });
    return weights;
  });
}
