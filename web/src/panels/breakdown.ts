// What a report's events add up to within the selection, worked out from their series.
import { entryOf, sum } from "../data/memo";
import { type Metric, type Report, type Series, functionName, profile } from "../data/payload";
import { type Selection, selectionFor, seriesOf, sliceOf } from "../data/selection";
import { type Column, amountColumn, table, textColumn } from "../widgets/table";

interface Measure {
  name: string;
  unit: string;
  series: Series;
  index: number;
}

interface Key {
  name: string;
  of: (series: Series, row: number) => string;
}

const byFunction: Key = {
  name: "function",
  of: ({ rows }, row) =>
    functionName(profile.places.fn[profile.stacks.place[rows.keys.stack[row]]]),
};

const byThread: Key = {
  name: "thread",
  of({ rows }, row) {
    const { name, tid } = profile.threads[rows.keys.thread[row]];
    return `${name} ${tid}`;
  },
};

function byLabel(name: string): Key {
  return {
    name,
    of: ({ rows, lane }, row) =>
      lane === "running" ? "running" : profile.texts[rows.keys.label[row]],
  };
}

function measuresOf(metrics: Metric[], name?: string): Measure[] {
  return metrics.flatMap((metric) =>
    metric.parts.map((part) => ({
      name: name ?? metric.name,
      unit: metric.unit,
      series: profile.series[part.series],
      index: part.measure,
    })),
  );
}

function metricsOn(passes: (series: Series) => boolean): Measure[] {
  return measuresOf(profile.metrics.filter((metric) => seriesOf(metric).every(passes)));
}

function tablesFrom(prefix: string): Measure[] {
  return metricsOn(({ table }) => table.startsWith(prefix));
}

/** The views that are not summed by the label of their table. */
const PLANS: Partial<Record<string, () => [Key[], Measure[]]>> = {
  heap: () => [[byFunction], tablesFrom("kymo_heap_")],
  counters: () => [[byFunction], tablesFrom("kymo_counter_")],
  waits: () => [[byLabel("cause"), byFunction], tablesFrom("kymo_waits")],
  states: () => [
    [byThread, byLabel("state")],
    measuresOf(
      profile.metrics.filter(({ name }) => name === "wall"),
      "time",
    ),
  ],
  events: () => [
    [{ name: "event", of: (series) => series.table }],
    metricsOn(({ table }) => !table.startsWith("kymo_")).map((measure) => ({
      ...measure,
      name: "count",
    })),
  ],
};

/** Any other has the metrics of its table, or for want of those the sums of its columns. */
function plan({ view, subject }: Report): [Key[], Measure[]] {
  const special = PLANS[view];
  if (special) return special();
  const series = profile.series.find(({ table }) => table === subject);
  if (!series) return [[], []];
  const label = series.lane === "none" ? byFunction : byLabel(series.labelName);
  const metrics = metricsOn((other) => other === series);
  const measures = metrics.length ? metrics : series.sums.map((one) => ({ ...one, series }));
  if (measures.every(({ unit }) => unit))
    measures.push({ name: "count", unit: "", series, index: 0 });
  return [[label], measures];
}

interface Row {
  keys: string[];
  sums: Map<string, number>;
}

/** Returns null if the page does not have the report's events. */
export function breakdown(report: Report): { selection: Selection; table: HTMLElement } | null {
  const [keys, measures] = plan(report);
  if (!measures.length) return null;
  const selection = selectionFor(measures.map(({ series }) => series));
  const found = new Map<string, Row>();
  for (const { name, series, index } of measures) {
    const { first, end, isChosen } = sliceOf(series.rows, selection);
    const [amounts, threads] = [series.rows.measures[index], series.rows.keys.thread];
    for (let at = first; at < end; at++) {
      if (!amounts[at] || !isChosen[threads[at]]) continue;
      const names = keys.map((key) => key.of(series, at));
      const { sums } = entryOf(found, names.join("\n"), (): Row => ({
        keys: names,
        sums: new Map(),
      }));
      sums.set(name, (sums.get(name) ?? 0) + amounts[at]);
    }
  }
  const rows = [...found.values()];
  const amounts = [...new Map(measures.map(({ name, unit }) => [name, unit]))].map(
    ([name, unit], i) => {
      const value = (row: Row): number => row.sums.get(name) ?? 0;
      const whole = i ? undefined : sum(rows.map(value));
      return amountColumn(name, value, unit, whole, whole);
    },
  );
  const { range } = selection;
  const seconds = range && (Math.min(range.end, profile.duration) - range.start) / 1e9;
  if (seconds && measures.some(({ name }) => name === "count"))
    amounts.push(amountColumn("per_second", (row) => (row.sums.get("count") ?? 0) / seconds, ""));
  const texts = keys.map((key, i): Column<Row> => textColumn(key.name, (row) => row.keys[i]));
  rows.sort((left, right) => Number(amounts[0].value(right)) - Number(amounts[0].value(left)));
  return { selection, table: table(rows, [...texts, ...amounts], { pageRows: 50 }) };
}
