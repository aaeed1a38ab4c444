// The lanes of a thread's track: its states, and its spans or marks of one kind.
import { type Track, drawnRows, rowsOfTrack, spanLevels, spreader } from "../data/activity";
import { entryOf, sum } from "../data/memo";
import { type Series, profile } from "../data/payload";
import type { Range } from "../data/selection";
import { formatAmount, formatShare, formatTime } from "../data/units";
import { INK, addTooltip, canvas, fitText, themeColour, tint } from "./canvas";
import { roundTime, timeAt } from "./time_axis";

const LEVEL_HEIGHT = 17;
const LEAST_LABEL_WIDTH = 30;

/** Each has a colour in the style sheet. The last takes any state that no other lists. */
export const STATE_GROUPS = [
  { colour: "running", title: "running", states: ["running"] },
  { colour: "runnable", title: "runnable", states: ["runnable"] },
  { colour: "futex", title: "lock or condition", states: ["futex"] },
  {
    colour: "io",
    title: "I/O or poll",
    states: ["file", "pipe", "socket", "device", "poll", "page_fault"],
  },
  {
    colour: "idle",
    title: "sleep, child or signal",
    states: ["sleep", "child", "signal", "stopped"],
  },
  { colour: "other", title: "other", states: [] },
];

function groupOf(state: string): number {
  const index = STATE_GROUPS.findIndex((group) => group.states.includes(state));
  return index < 0 ? STATE_GROUPS.length - 1 : index;
}

function stateSeries(): Series[] {
  return profile.series.filter((series) => series.lane === "running" || series.lane === "waits");
}

/** Returns the time in each column, by state. */
function timeByState(track: Track, view: Range, width: number): Map<string, Float64Array> {
  const times = new Map<string, Float64Array>();
  const blank = (): Float64Array => new Float64Array(width);
  for (const series of stateSeries()) {
    const spread = spreader(series, series.duration ?? 0, view, width);
    const labels = series.lane === "waits" ? drawnRows(series).keys.label : null;
    for (const row of rowsOfTrack(series, track))
      spread(row, entryOf(times, labels ? profile.texts[labels[row]] : "running", blank));
  }
  return new Map([...times].sort(([left], [right]) => groupOf(left) - groupOf(right)));
}

/** Each column is split by the share that each state had of its time. */
export function stateLane(track: Track, view: Range): HTMLElement {
  let times = new Map<string, Float64Array>();
  const totalAt = (x: number): number => sum([...times.values()].map((columns) => columns[x]));
  const lane = canvas(
    { class: "states", role: "img", "aria-label": "States" },
    (pen, width, height) => {
      times = timeByState(track, view, width);
      const columnNs = (view.end - view.start) / width;
      const totals = new Float64Array(width);
      for (const columns of times.values()) columns.forEach((time, x) => (totals[x] += time));
      const filled = new Float64Array(width);
      for (const [state, columns] of times) {
        pen.fillStyle = themeColour(STATE_GROUPS[groupOf(state)].colour);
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
    const present = [...times].filter(([, columns]) => columns[x] > 0);
    const time = formatTime(roundTime(timeAt(view, x / lane.clientWidth), view));
    const shares = present.map(
      ([state, columns]) => `${state}: ${formatShare(columns[x] / totalAt(x))}`,
    );
    return present.length ? [`${track.thread.name} at ${time}`, ...shares] : [];
  });
  return lane;
}

export function spanLane(series: Series, track: Track, view: Range): HTMLElement {
  const levels = spanLevels(series, track);
  const { keys, measures } = drawnRows(series);
  const labels = keys.label;
  const isMarks = series.lane === "marks";
  const style = `height:${levels.length * LEVEL_HEIGHT}px`;
  const lane = canvas({ style, role: "img", "aria-label": series.doc }, (pen, width) => {
    const scale = width / (view.end - view.start);
    const markColour = themeColour("text");
    levels.forEach((spans, level) => {
      const y = level * LEVEL_HEIGHT;
      let drawnTo = 0;
      spans.forEach(({ row, start, end }, i) => {
        const left = Math.max(drawnTo, Math.floor((start - view.start) * scale));
        const right = Math.min(width, Math.floor((end - view.start) * scale) + (isMarks ? 2 : 1));
        if (right <= left) return;
        drawnTo = right;
        const text = profile.texts[labels[row]];
        pen.fillStyle = series.table === "kymo_marks" ? markColour : tint(labels[row]);
        pen.fillRect(left, y, right - left - Number(right - left > 4), LEVEL_HEIGHT - 1);
        const next = Math.min(width, ((spans.at(i + 1)?.start ?? view.end) - view.start) * scale);
        const room = (isMarks ? next : right) - left - 7;
        pen.fillStyle = isMarks ? markColour : INK;
        if (room > LEAST_LABEL_WIDTH) fitText(pen, text, left + 4, y + LEVEL_HEIGHT / 2, room);
      });
    });
  });
  addTooltip(lane, (x, y) => {
    const [from, to] = [x - 2, x + 2].map((edge) => timeAt(view, edge / lane.clientWidth));
    const span = levels
      .at(y / LEVEL_HEIGHT)
      ?.findLast(({ start, end }) => start <= to && end >= from);
    if (!span) return [];
    const count = measures[0][span.row];
    const length = `${formatAmount(span.end - span.start, "ns")}${count > 1 ? ` in ${count} events` : ""}`;
    const title = profile.texts[labels[span.row]] || series.name;
    return [title, `${isMarks ? "" : `${length}, `}at ${formatTime(span.start)}`, series.doc];
  });
  return lane;
}
