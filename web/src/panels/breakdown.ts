// What a report's events add up to within the selection, worked out from their series.
import { entryOf, sum } from "../data/memo";
import {
  type Breakdown,
  type Metric,
  type Report,
  type Series,
  functionName,
  profile,
} from "../data/payload";
import { type Selection, selectionFor, seriesOf, sliceOf } from "../data/selection";
import { type Column, amountColumn, table, textColumn } from "../widgets/table";

interface Measure {
  name: string;
  unit: string;
  series: Series;
  index: number;
}

type Key = Breakdown["keys"][number];

const KEY_TEXTS: Record<Key["by"], (series: Series, row: number) => string> = {
  function: ({ rows }, row) =>
    functionName(profile.places.fn[profile.stacks.place[rows.keys.stack[row]]]),
  thread({ rows }, row) {
    const { name, tid } = profile.threads[rows.keys.thread[row]];
    return `${name} ${tid}`;
  },
  label: ({ rows, labels }, row) => profile.texts[labels.object[rows.keys.label[row]]],
  table: (series) => series.table,
};

function measuresOf(metrics: Metric[], name: string | null): Measure[] {
  return metrics.flatMap((metric) =>
    metric.parts.map((part) => ({
      name: name ?? metric.name,
      unit: metric.unit,
      series: profile.series[part.series],
      index: part.measure,
    })),
  );
}

/** Most views have the metrics of their table, or for want of those the sums of its columns. */
function plan({ subject, breakdown: given }: Report): [Key[], Measure[]] {
  if (given) {
    const named = profile.metrics.filter(({ name }) => given.metrics.includes(name));
    return [given.keys, measuresOf(named, given.heading)];
  }
  const series = profile.series.find(({ table }) => table === subject);
  if (!series) return [[], []];
  const own = profile.metrics.filter((metric) => seriesOf(metric).every((one) => one === series));
  const measures = own.length
    ? measuresOf(own, null)
    : series.sums.map((one) => ({ ...one, series }));
  if (measures.every(({ unit }) => unit))
    measures.push({ name: "count", unit: "", series, index: 0 });
  const key: Key =
    series.lane === "none"
      ? { by: "function", heading: "function" }
      : { by: "label", heading: series.heading };
  return [[key], measures];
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
      const names = keys.map((key) => KEY_TEXTS[key.by](series, at));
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
  const texts = keys.map((key, i): Column<Row> => textColumn(key.heading, (row) => row.keys[i]));
  rows.sort((left, right) => Number(amounts[0].value(right)) - Number(amounts[0].value(left)));
  return { selection, table: table(rows, [...texts, ...amounts], { pageRows: 50 }) };
}
