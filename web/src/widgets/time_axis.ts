// What the overview and the timeline share: the ruler, charts, and dragging out a range.
import { isCpuTime, metricChart } from "../data/activity";
import { largest } from "../data/memo";
import { type Metric, profile } from "../data/payload";
import {
  type Range,
  formatRange,
  isShown,
  parseRange,
  selectionOf,
  seriesOf,
} from "../data/selection";
import { formatAmount, formatTime } from "../data/units";
import { type Change, go, state } from "../state";
import { addTooltip, canvas, themeColour } from "./canvas";
import { type Child, element } from "./dom";

export function wholeRun(): Range {
  const { start = 0, end = Infinity } = profile.bounds ?? {};
  return { start, end: Math.max(Math.min(end, profile.duration), start + 1) };
}

export function timeAt(view: Range, share: number): number {
  return view.start + share * (view.end - view.start);
}

/** Rounds a time to the digits that matter in a view, and to no less than a microsecond. */
export function roundTime(time: number, view: Range): number {
  const step = Math.max(1000, 10 ** Math.floor(Math.log10((view.end - view.start) / 500)));
  return Math.round(time / step) * step;
}

/** A row with a label on its left, and the view's time across the rest. */
export function lane(look: string, label: Child, picture: Child): HTMLElement {
  return element("div", { class: `lane ${look}` }, label, picture);
}

export function caption(text: string, title = text): HTMLElement {
  return element("span", { title }, text);
}

export function ruler(view: Range): HTMLElement {
  const marks = canvas({ class: "ruler", "aria-hidden": "true" }, (pen, width, height) => {
    const least = Math.max(1, ((view.end - view.start) * 90) / width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
    pen.fillStyle = themeColour("faint");
    for (let time = Math.ceil(view.start / step) * step; time < view.end; time += step) {
      const x = Math.floor(((time - view.start) / (view.end - view.start)) * width);
      const text = formatTime(time).replace(/(?=[a-z])/, " ");
      pen.fillRect(x, 3, 1, height);
      if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, height / 2);
    }
  });
  return lane("top", caption(""), marks);
}

/** `levels` gives a value for each of some equal steps of the view. */
export function chart(
  view: Range,
  levels: (width: number) => ArrayLike<number> & Iterable<number>,
  title: string,
  format: (level: number) => string,
): HTMLElement {
  let values: ReturnType<typeof levels> = [];
  const scale = element("small");
  const picture = canvas(
    { role: "img", "aria-label": `${title} over time` },
    (pen, width, height) => {
      values = levels(width);
      const top = largest(values);
      const bottom = -largest(Array.from(values, (value) => -value));
      const y = (value: number): number => 2 + ((height - 2) * (top - value)) / (top - bottom || 1);
      pen.fillStyle = themeColour("chart");
      pen.moveTo(0, y(0));
      for (let i = 0; i < values.length; i++) {
        pen.lineTo((i * width) / values.length, y(values[i]));
        pen.lineTo(((i + 1) * width) / values.length, y(values[i]));
      }
      pen.lineTo(width, y(0));
      pen.fill();
      scale.textContent = `up to ${format(top)}`;
    },
  );
  addTooltip(picture, (x) => {
    const share = Math.max(0, Math.min(x / picture.clientWidth, 0.99999));
    const time = formatTime(roundTime(timeAt(view, share), view));
    return [`${title}: ${format(values[Math.floor(share * values.length)])}`, `at ${time}`];
  });
  return lane("chart", element("div", {}, caption(title), scale), picture);
}

/** Steps of a few samples each, since finer ones would show the sampling and not the program. */
const LEAST_STEP_NS = 10e6;

export function rateChart(metric: Metric, view: Range): HTMLElement {
  const length = view.end - view.start;
  const isSampled = seriesOf(metric).some(isCpuTime);
  const rates = (width: number): Float64Array => {
    const steps = Math.ceil(Math.min(width / 3, isSampled ? length / LEAST_STEP_NS : width));
    return metricChart(metric, { ...selectionOf([]), range: null }, view, steps).map(
      (amount) => (amount * steps) / length,
    );
  };
  const format = (rate: number): string =>
    metric.unit === "ns"
      ? `${rate.toFixed(2)} ${seriesOf(metric).every(isCpuTime) ? "cores" : "threads"}`
      : `${formatAmount(rate * 1e9, metric.unit)}/s`;
  return chart(view, rates, metric.doc, format);
}

const taps = new WeakMap<Element, (x: number, y: number) => Change | undefined>();

/** A click on the canvas, as against a drag, goes where `target` says; or else clears the range. */
export function onTap(
  picture: Element,
  target: (x: number, y: number) => Change | undefined,
): void {
  taps.set(picture, target);
}

function insetOf({ start, end }: Range, view: Range): string {
  const percent = (time: number): number =>
    100 * Math.max(0, Math.min((time - view.start) / (view.end - view.start), 1));
  return `0 ${100 - percent(end)}% 0 ${percent(start)}%`;
}

function pauseMarks(view: Range): HTMLElement[] {
  return profile.pauses
    .filter(
      ({ recording, start, end }) => isShown(recording) && start < view.end && end > view.start,
    )
    .map((pause) =>
      element("span", { class: "paused", style: `inset:${insetOf(pause, view)}` }, "paused"),
    );
}

/** Returns the shade that marks pauses and the selection. A drag on any canvas in `area` sets that. */
export function rangeBrush(area: HTMLElement, view: Range): HTMLElement {
  const mark = element("div");
  const shade = element("div", { class: "brush" }, ...pauseMarks(view), mark);
  const show = (range: Range | null): void => {
    mark.hidden = !range;
    if (range) mark.style.inset = insetOf(range, view);
  };
  show(parseRange(state.time));
  const timeOf = (event: PointerEvent): number => {
    const { left, width } = shade.getBoundingClientRect();
    const share = (event.clientX - left) / width;
    const last = roundTime(view.end + (view.end - view.start) / 500, view);
    return share >= 1 ? last : roundTime(timeAt(view, Math.max(0, share)), view);
  };
  area.onpointerdown = (first): void => {
    if (first.button || !(first.target instanceof HTMLCanvasElement)) return;
    const rangeTo = (event: PointerEvent): Range | null => {
      const [start, end] = [timeOf(first), timeOf(event)].sort((left, right) => left - right);
      return Math.abs(event.clientX - first.clientX) > 2 && start < end ? { start, end } : null;
    };
    const tapped = taps.get(first.target)?.(first.offsetX, first.offsetY);
    area.setPointerCapture(first.pointerId);
    area.onpointermove = (event): void => {
      show(rangeTo(event));
    };
    area.onpointerup = area.onpointercancel = (event): void => {
      const range = rangeTo(event);
      area.onpointermove = area.onpointerup = area.onpointercancel = null;
      if (event.type === "pointercancel") show(parseRange(state.time));
      else if (!range && tapped) go(tapped);
      else if (range || state.time) go({ time: range ? formatRange(range) : "" });
    };
  };
  return shade;
}
