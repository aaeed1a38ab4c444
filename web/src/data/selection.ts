// The chosen metric, range and threads, and the weights that they leave.
import { state } from "../state";
import { memo, once } from "./memo";
import { type Metric, type Rows, type Series, type Thread, profile } from "./payload";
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
  recording?: number;
}

export function parseRange(text: string): Range | null {
  const [first, last = "?"] = text.split("..");
  const start = first.trim() ? parseTime(first) : 0;
  const end = last.trim() ? parseTime(last) : Math.ceil((profile.duration + 1) / 1000) * 1000;
  return start < end ? { start, end } : null;
}

export function formatRange({ start, end }: Range): string {
  return `${formatTime(start)}..${formatTime(end)}`;
}

export function chosenTids(): number[] {
  return (state.threads.match(/\d+/g) ?? []).map(Number);
}

export function hasSelection(): boolean {
  return parseRange(state.time) !== null || chosenTids().length > 0;
}

/** The range is widened to whole ticks of these series, so that its sums are exact. */
export function selectionFor(series: Series[]): Selection {
  const tick = Math.max(1, ...series.map((one) => one.rows.tickNs));
  const range = series.every((one) => one.hasTime) ? parseRange(state.time) : null;
  return {
    range: range && {
      start: Math.floor(range.start / tick) * tick,
      end: Math.ceil(range.end / tick) * tick,
    },
    tids: chosenTids(),
  };
}

export function seriesOf(metric: Metric): Series[] {
  return metric.parts.map((part) => profile.series[part.series]);
}

function hasWeight(metric: Metric): boolean {
  return metric.parts.some((part) =>
    profile.series[part.series].rows.measures[part.measure].some((weight) => weight > 0),
  );
}

const firstMetric = once(
  (): Metric =>
    profile.metrics.find((metric) => metric.name === profile.firstMetric) ??
    profile.metrics.find(hasWeight) ??
    profile.metrics.at(0) ?? { name: "cpu", doc: "CPU time", unit: "ns", parts: [] },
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

export interface Slice {
  first: number;
  end: number;
  /** By thread: 1 if it is selected. */
  isChosen: Uint8Array;
}

export function sliceOf(rows: Rows, { range, tids, recording }: Selection): Slice {
  const wanted = new Set(tids);
  const passes = (thread: Thread): boolean =>
    (!wanted.size || wanted.has(thread.tid)) &&
    (recording ?? thread.recording) === thread.recording;
  return {
    first: range ? rowAt(rows, range.start) : 0,
    end: range ? rowAt(rows, range.end) : rows.keys.thread.length,
    isChosen: Uint8Array.from(profile.threads, (thread) => Number(passes(thread))),
  };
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
    for (const part of metric.parts) {
      const { rows } = profile.series[part.series];
      const { first, end, isChosen } = sliceOf(rows, selection);
      const [keys, threads, amounts] = [
        rows.keys[key],
        rows.keys.thread,
        rows.measures[part.measure],
      ];
      for (let i = first; i < end; i++) if (isChosen[threads[i]]) weights[keys[i]] += amounts[i];
    }
    return weights;
  });
}

function shellWord(word: string): string {
  return /^[\w./,:=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Returns the command that prints the same figures. */
export function reportCommand(
  words: string[],
  { range, tids }: Selection,
  verb = "report",
): string {
  if (range) words = [...words, "--time", formatRange(range)];
  if (tids.length) words = [...words, "--thread", tids.join(",")];
  return [`kymo ${verb}${profile.arguments}`, ...words.map(shellWord)].join(" ");
}
