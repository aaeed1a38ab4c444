// The timeline: charts, then a track for each thread.
import { type Span, type Track, drawnRows, rowsOfTrack, tracks } from "../data/activity";
import { type Gauge, type Series, profile } from "../data/payload";
import {
  type Range,
  chosenMetric,
  chosenTids,
  everything,
  formatRange,
  isShown,
  parseRange,
  seriesOf,
  weightsBy,
} from "../data/selection";
import { formatAmount } from "../data/units";
import { type Change, go, goOn, state } from "../state";
import { button, element, note, searchTest, swatch, toolbar } from "../widgets/dom";
import { STATE_GROUPS, spanLane, stateLane } from "../widgets/lanes";
import { processChart } from "../widgets/process_chart";
import {
  caption,
  chart,
  lane,
  rangeBrush,
  rateChart,
  roundTime,
  ruler,
  timeAt,
  wholeRun,
} from "../widgets/time_axis";
import { type Panel, toStacksOf } from "./panel";

const MAX_TRACKS = 200;
const LEAST_VIEW_NS = 20_000;

function gaugeRow(gauge: Gauge, view: Range): HTMLElement {
  const levels = (width: number): number[] =>
    Array.from({ length: width }, (_, x) => {
      const [first, last] = [x, x + 1].map((edge) =>
        Math.floor(timeAt(view, edge / width) / gauge.stepNs),
      );
      const values = gauge.values.slice(first, Math.max(last, first + 1));
      return values.length ? Math.max(...values) : 0;
    });
  const title =
    profile.recordings.length > 1 ? `${gauge.recording + 1}: ${gauge.title}` : gauge.title;
  return chart(view, levels, title, (level) => formatAmount(level, gauge.unit));
}

/** The sampled metrics and the chosen one, then the levels. */
function chartRows(view: Range): HTMLElement[] {
  const metrics = profile.metrics.filter(
    (metric) =>
      metric === chosenMetric() ||
      (metric.hasData && seriesOf(metric).every((one) => one.hasSamples)),
  );
  return [
    ...metrics.map((metric) => rateChart(metric, view)),
    ...profile.gauges
      .filter(({ values, recording }) => isShown(recording) && values.some(Boolean))
      .map((gauge) => gaugeRow(gauge, view)),
  ];
}

function seriesWithLanes(track: Track): Series[] {
  return profile.series.filter(
    (series) => ["spans", "instants"].includes(series.lane) && rowsOfTrack(series, track).length,
  );
}

function toSpan(series: Series, span: Span): Change {
  return toStacksOf(span, profile.threads[drawnRows(series).keys.thread[span.row]], series.table);
}

function trackRows(track: Track, view: Range): HTMLElement {
  const { tid, name, recording, command, pid } = track.thread;
  const chosen = new Set(chosenTids());
  const box = element("input", {
    id: `track-${track.index}`,
    type: "checkbox",
    checked: chosen.has(tid),
  });
  box.onchange = (): void => {
    if (!chosen.delete(tid)) chosen.add(tid);
    go({ threads: [...chosen].join(","), process: "" });
  };
  const label = element(
    "label",
    {
      title: tid
        ? `${name}, thread ${tid} of process ${pid}: ${command}`
        : "Events that belong to no one thread",
    },
    box,
    caption(
      `${profile.recordings.length > 1 ? `${recording + 1}: ` : ""}${tid ? name : "no thread"}`,
      "",
    ),
    tid > 0 && element("small", {}, String(tid)),
  );
  const spans = seriesWithLanes(track).map((series) =>
    lane("spans", caption(series.title, series.doc), spanLane(series, track, view, toSpan)),
  );
  const look = chosen.size && !chosen.has(tid) ? "track unchosen" : "track";
  return element(
    "div",
    { class: look },
    lane("", label, tid > 0 && stateLane(track, view, toSpan)),
    ...spans,
  );
}

/** Returns the ticked tracks, and then those in the view that match the search, the heaviest first. */
function candidates(view: Range): Track[] {
  const { all, ofThread } = tracks();
  const weights = new Float64Array(all.length);
  weightsBy("thread", chosenMetric(), everything()).forEach((weight, thread) => {
    weights[ofThread[thread].index] += weight;
  });
  const matches = searchTest() ?? ((): boolean => true);
  const isInView = ({ start, end }: Track): boolean =>
    !end || (start < view.end && end > view.start);
  const ticked = new Set(chosenTids());
  const isTicked = ({ thread }: Track): boolean => ticked.has(thread.tid);
  const isFound = ({ thread }: Track): boolean =>
    matches(`${thread.name} ${thread.tid} ${thread.command}`);
  return all
    .filter((track) => isShown(track.thread.recording))
    .filter(
      (track) =>
        isTicked(track) ||
        ((track.thread.tid || seriesWithLanes(track).length) && isInView(track) && isFound(track)),
    )
    .sort(
      (left, right) =>
        Number(isTicked(right)) - Number(isTicked(left)) ||
        weights[right.index] - weights[left.index],
    );
}

function inRunOrder(
  { thread: left, start }: Track,
  { thread: right, start: other }: Track,
): number {
  return (
    left.recording - right.recording ||
    Math.sign(left.tid) - Math.sign(right.tid) ||
    left.pid - right.pid ||
    start - other
  );
}

/** Scales the view about a share of its width, and then moves it by a share. */
function movedView(view: Range, factor: number, about = 0.5, shift = 0): Change {
  const whole = wholeRun();
  const limit = whole.end - whole.start;
  const length = Math.min(limit, Math.max(LEAST_VIEW_NS, (view.end - view.start) * factor));
  const start = Math.max(
    whole.start,
    Math.min(timeAt(view, about) + (shift - about) * length, whole.end - length),
  );
  const exact = { start, end: start + length };
  const rounded = { start: roundTime(exact.start, exact), end: roundTime(exact.end, exact) };
  return { window: length < limit ? formatRange(rounded) : "" };
}

const KEY_MOVES: Partial<Record<string, [factor: number, shift: number]>> = {
  "+": [0.5, 0],
  "=": [0.5, 0],
  "-": [2, 0],
  ArrowLeft: [1, -0.25],
  ArrowRight: [1, 0.25],
};

function addNavigation(area: HTMLElement, shade: HTMLElement, view: Range): void {
  area.onkeydown = (event): void => {
    const move = KEY_MOVES[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (move) (event.repeat ? goOn : go)(movedView(view, move[0], 0.5, move[1]));
    else if (event.key === "Enter") go({ time: state.window });
    else return;
    event.preventDefault();
  };
  area.onwheel = (event): void => {
    const { left, width } = shade.getBoundingClientRect();
    const about = Math.max(0, (event.clientX - left) / width);
    if (event.ctrlKey)
      goOn(movedView(view, 2 ** Math.max(-0.5, Math.min(event.deltaY / 60, 0.5)), about));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      goOn(movedView(view, 1, 0.5, (event.deltaX || event.deltaY) / width));
    else return;
    event.preventDefault();
  };
}

export const timelinePanel: Panel = {
  name: "timeline",
  title: "Timeline",
  draw() {
    const view = parseRange(state.window) ?? wholeRun();
    const found = candidates(view);
    const shown = found.slice(0, Math.max(MAX_TRACKS, chosenTids().length)).sort(inRunOrder);
    const area = element(
      "div",
      { id: "timeline", tabindex: 0, "aria-label": "Timeline" },
      ruler(view),
      ...chartRows(view),
      processChart(view),
      ...shown.map((track) => trackRows(track, view)),
    );
    addNavigation(area, area.appendChild(rangeBrush(area, view)), view);
    const zoomTo = (window: string) => (): void => {
      go({ window });
    };
    return [
      toolbar(
        button(
          "zoom-in",
          "Zoom to the selection",
          zoomTo(state.time),
          state.time !== state.window && state.time !== "",
        ),
        button("unzoom", "Zoom out", zoomTo(""), state.window !== ""),
        element(
          "span",
          { class: "legend" },
          ...STATE_GROUPS.map(({ colour, title }) => swatch(`var(--${colour})`, title)),
        ),
      ),
      ...profile.notices.filter((text) => text.includes("timeline")).map((text) => note(text)),
      found.length > shown.length &&
        note(
          `Showing the ${MAX_TRACKS} heaviest of ${found.length} threads. Zoom in or search to see the others.`,
        ),
      area,
      note(
        "Drag to select a range, and tick threads to select them; every other panel follows. Click a span for its code. Ctrl and the wheel zoom.",
      ),
    ];
  },
};
