// The lanes of a thread's track: its states, and its spans or instants of one kind.
import {
  type Span,
  type Track,
  drawnRows,
  rowsOfTrack,
  spanLevels,
  spanOf,
  spreader,
} from "../data/activity";
import { entryOf, sum } from "../data/memo";
import { type Series, profile } from "../data/payload";
import type { Range } from "../data/selection";
import { formatAmount, formatShare, formatTime } from "../data/units";
import type { Change } from "../state";
import { INK, addTooltip, canvas, fitText, themeColour, tint } from "./canvas";
import { onTap, roundTime, timeAt } from "./time_axis";

const LEVEL_HEIGHT = 17;
const LEAST_LABEL_WIDTH = 30;

/** In the order of StateGroup in src/tables/shape.h. Each has a colour in the style sheet. */
export const STATE_GROUPS = [
  { colour: "running", title: "running" },
  { colour: "runnable", title: "runnable" },
  { colour: "futex", title: "lock or condition" },
  { colour: "io", title: "I/O or poll" },
  { colour: "idle", title: "sleep, child or signal" },
  { colour: "other", title: "other" },
];

/** Says where a click on a span leads. */
export type SpanTarget = (series: Series, span: Span) => Change;

interface StateTime {
  name: string;
  group: number;
  columns: Float64Array;
}

/** Returns each state's time in each column, in the order of their groups. */
function timeByState(track: Track, view: Range, width: number): StateTime[] {
  const states = profile.series.flatMap((series) => {
    if (series.lane !== "states") return [];
    const spread = spreader(series, series.duration ?? 0, view, width);
    const labels = drawnRows(series).keys.label;
    const times = new Map<number, Float64Array>();
    const blank = (): Float64Array => new Float64Array(width);
    for (const row of rowsOfTrack(series, track)) spread(row, entryOf(times, labels[row], blank));
    return [...times].map(([label, columns]) => ({
      name: profile.texts[series.labels.name[label]],
      group: series.labels.stateGroup[label],
      columns,
    }));
  });
  return states.sort((left, right) => left.group - right.group);
}

/** Each column is split by the share that each state had of its time. */
export function stateLane(track: Track, view: Range, target: SpanTarget): HTMLElement {
  let times: StateTime[] = [];
  const totalAt = (x: number): number => sum(times.map(({ columns }) => columns[x]));
  const lane = canvas(
    { class: "states", role: "img", "aria-label": "States" },
    (pen, width, height) => {
      times = timeByState(track, view, width);
      const columnNs = (view.end - view.start) / width;
      const totals = new Float64Array(width);
      for (const { columns } of times) columns.forEach((time, x) => (totals[x] += time));
      const filled = new Float64Array(width);
      for (const { group, columns } of times) {
        pen.fillStyle = themeColour(STATE_GROUPS[group].colour);
        columns.forEach((time, x) => {
          if (!time) return;
          const part = (height * time) / Math.max(totals[x], columnNs);
          pen.fillRect(x, height - (filled[x] += part), 1, part);
        });
      }
    },
  );
  addTooltip(lane, (at) => {
    const x = Math.floor(at);
    const present = times.filter(({ columns }) => columns[x] > 0);
    const time = formatTime(roundTime(timeAt(view, x / lane.clientWidth), view));
    const shares = present.map(
      ({ name, columns }) => `${name}: ${formatShare(columns[x] / totalAt(x))}`,
    );
    return present.length ? [`${track.thread.name} at ${time}`, ...shares] : [];
  });
  onTap(lane, (x) => {
    const time = timeAt(view, x / lane.clientWidth);
    for (const series of profile.series.filter((one) => one.lane === "states" && !one.hasSamples)) {
      const { length } = drawnRows(series).keys;
      const span = rowsOfTrack(series, track)
        .map((row) => spanOf(series, row))
        .find(({ row, start, end }) => start <= time && time < end && length[row] === end - start);
      if (span) return target(series, span);
    }
    return undefined;
  });
  return lane;
}

export function spanLane(
  series: Series,
  track: Track,
  view: Range,
  target: SpanTarget,
): HTMLElement {
  const levels = spanLevels(series, track);
  const { keys, measures } = drawnRows(series);
  const nameOf = (row: number): number => series.labels.name[keys.label[row]];
  const hasInstants = series.lane === "instants";
  const hasOneName = series.labels.name.length === 1;
  const style = `height:${levels.length * LEVEL_HEIGHT}px`;
  const lane = canvas({ style, role: "img", "aria-label": series.doc }, (pen, width) => {
    const scale = width / (view.end - view.start);
    const textColour = themeColour("text");
    levels.forEach((spans, level) => {
      const y = level * LEVEL_HEIGHT;
      let drawnTo = 0;
      spans.forEach(({ row, start, end }, i) => {
        const left = Math.max(drawnTo, Math.floor((start - view.start) * scale));
        const right = Math.min(
          width,
          Math.floor((end - view.start) * scale) + (hasInstants ? 2 : 1),
        );
        if (right <= left) return;
        drawnTo = right;
        const text = profile.texts[nameOf(row)];
        pen.fillStyle = hasInstants && hasOneName ? textColour : tint(nameOf(row));
        pen.fillRect(left, y, right - left - Number(right - left > 4), LEVEL_HEIGHT - 1);
        const next = Math.min(width, ((spans.at(i + 1)?.start ?? view.end) - view.start) * scale);
        const room = (hasInstants ? next : right) - left - 7;
        pen.fillStyle = hasInstants ? textColour : INK;
        if (room > LEAST_LABEL_WIDTH) fitText(pen, text, left + 4, y + LEVEL_HEIGHT / 2, room);
      });
    });
  });
  const spanAt = (x: number, y: number): Span | undefined => {
    const [from, to] = [x - 2, x + 2].map((edge) => timeAt(view, edge / lane.clientWidth));
    return levels.at(y / LEVEL_HEIGHT)?.findLast(({ start, end }) => start <= to && end >= from);
  };
  onTap(lane, (x, y) => {
    const span = hasInstants ? undefined : spanAt(x, y);
    return span && target(series, span);
  });
  addTooltip(lane, (x, y) => {
    const span = spanAt(x, y);
    if (!span) return [];
    const count = measures[0][span.row];
    const length = `${formatAmount(span.end - span.start, "ns")}${count > 1 ? ` in ${count} events` : ""}`;
    const name = profile.texts[nameOf(span.row)];
    const object = profile.texts[series.labels.object[keys.label[span.row]]];
    const when = `${hasInstants ? "" : `${length}, `}at ${formatTime(span.start)}`;
    return [name, ...(object && object !== name ? [object] : []), when, series.doc];
  });
  return lane;
}
