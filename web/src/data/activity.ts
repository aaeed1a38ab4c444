// Spreads events over the columns of a picture.
import { entryOf, memo, once } from "./memo";
import { type Metric, type Rows, type Series, type Thread, profile } from "./payload";
import { type Range, type Selection, chosenThreads, rowAt, startOf } from "./selection";

/** A thread as the kernel knows it: one, however many programs it runs. */
export interface Track {
  index: number;
  /** As it last was. */
  thread: Thread;
  start: number;
  end: number;
}

export const tracks = once(() => {
  const byId = new Map<string, Track>();
  const ofThread = profile.threads.map((thread) => {
    const { recording, tid, start, end } = thread;
    const track = entryOf(byId, `${recording} ${tid}`, () => ({
      index: byId.size,
      thread,
      start,
      end,
    }));
    if (start > track.thread.start) track.thread = thread;
    track.start = Math.min(track.start, start);
    track.end = Math.max(track.end, end);
    return track;
  });
  return { all: [...byId.values()], ofThread };
});

export function drawnRows(series: Series): Rows {
  return series.outline ?? series.rows;
}

/** Whether its rows are samples of the time in which threads ran. */
export function isCpuTime(series: Series): boolean {
  return series.hasSamples && series.lane === "states";
}

const byTrack = new Map<Series, number[][]>();

/** Returns the indexes of a track's drawn rows, in the order of their ticks. */
export function rowsOfTrack(series: Series, track: Track): number[] {
  return entryOf(byTrack, series, () => {
    const { all, ofThread } = tracks();
    const lists = all.map((): number[] => []);
    drawnRows(series).keys.thread.forEach((thread, row) => lists[ofThread[thread].index].push(row));
    return lists;
  })[track.index];
}

/** Returns a function that shares a row's measure among the columns that the row covers. */
export function spreader(
  series: Series,
  measure: number,
  view: Range,
  width: number,
): (row: number, columns: Float64Array) => void {
  const rows = drawnRows(series);
  const { measures, tickNs } = rows;
  const [ticks, amounts] = [rows.keys.tick, measures[measure]];
  const lengths = rows.hasSpans && (rows.spread >>> measure) & 1 ? rows.keys.length : null;
  const durations = series.duration === measure ? amounts : null;
  const stretches = series.stretch === null ? null : measures[series.stretch];
  const { endsAtItsTime } = series;
  const scale = width / (view.end - view.start);
  return (row, columns) => {
    const exact = lengths?.[row] ?? 0;
    const length = exact || Math.max(tickNs, durations?.[row] ?? 0, stretches?.[row] ?? 0);
    const start = exact
      ? startOf(rows, row)
      : ticks[row] * tickNs - (endsAtItsTime ? length - tickNs : 0);
    const left = (Math.max(start, 0) - view.start) * scale;
    const right = (start + length - view.start) * scale;
    const density = amounts[row] / (right - left);
    for (let x = Math.max(0, Math.floor(left)); x < right && x < width; x++)
      columns[x] += density * (Math.min(right, x + 1) - Math.max(left, x));
  };
}

const charts = memo<Float64Array>();

/** Returns how much of a metric the chosen threads had in each column. */
export function metricChart(
  metric: Metric,
  owners: Selection,
  view: Range,
  width: number,
): Float64Array {
  return charts(JSON.stringify([metric.name, owners, view, width]), () => {
    const columns = new Float64Array(width);
    for (const part of metric.parts) {
      const series = profile.series[part.series];
      const rows = drawnRows(series);
      const [isChosen, end] = [chosenThreads(owners), rows.keys.thread.length];
      // CPU time that no thread accounts for is charged at the end, and so has no time of its own.
      if (isCpuTime(series) && profile.threads.some(({ tid }) => tid))
        profile.threads.forEach(({ tid }, thread) => (isChosen[thread] &= Number(tid > 0)));
      const last = series.endsAtItsTime ? end : rowAt(rows, view.end);
      const threads = rows.keys.thread;
      const spread = spreader(series, part.measure, view, width);
      for (let row = 0; series.hasTime && row < last; row++)
        if (isChosen[threads[row]]) spread(row, columns);
    }
    return columns;
  });
}

export interface Span {
  row: number;
  start: number;
  end: number;
}

export function spanOf(series: Series, row: number): Span {
  const rows = drawnRows(series);
  const start = startOf(rows, row);
  return {
    row,
    start,
    end: start + (series.duration === null ? 0 : rows.measures[series.duration][row]),
  };
}

/** Spans that lie deeper share the last level. */
const MAX_LEVELS = 8;
const nested = new Map<number[], Span[][]>();

/** Returns a track's spans by level, each below those that it overlaps. */
export function spanLevels(series: Series, track: Track): Span[][] {
  const own = rowsOfTrack(series, track);
  return entryOf(nested, own, () => {
    const { tickNs } = drawnRows(series);
    const spans = own.map((row) => spanOf(series, row));
    const levels: Span[][] = [];
    for (const span of spans.sort(
      (left, right) => left.start - right.start || right.end - left.end,
    )) {
      // A brief span's start is rounded down to a tick, so it may seem to begin before the last has ended.
      const free =
        series.lane === "instants"
          ? 0
          : levels.findIndex((level) => level[level.length - 1].end < span.start + tickNs);
      (levels[free < 0 ? Math.min(levels.length, MAX_LEVELS - 1) : free] ??= []).push(span);
    }
    return levels;
  });
}
