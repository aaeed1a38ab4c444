// Unpacks the data that src/page wrote into the page. Times are in ns from a recording's start.
import type { Facts, Layout } from "./layout";

export type Numbers = Uint32Array | Float64Array;

/** Where a column's byte planes are. Each value is added to `least`, or if it `rises` to the last. */
interface Packed {
  offset: number;
  count: number;
  width: number;
  least: number;
  rises: boolean;
}

/** Each is an index into `texts`, unless it is plainly a number. */
type Columns<Name extends string> = Record<Name, Numbers>;

export interface Thread {
  recording: number;
  /** The first of the recordings that are files of the same run, in which kymo's ids mean the same. */
  run: number;
  threadId: number;
  processId: number;
  pid: number;
  /** 0 for the events that belong to no thread. */
  tid: number;
  name: string;
  process: string;
  command: string;
  start: number;
  end: number;
}

/** Sums of events, in the order of their ticks, as src/page/row_sums.h describes them. */
export interface Rows {
  tickNs: number;
  keys: Columns<"tick" | "thread" | "stack" | "label" | "offset" | "length">;
  measures: Numbers[];
  /** Whether any row has a length. */
  hasSpans: boolean;
  /** A bit for each measure that accrues over its row's length. */
  spread: number;
}

export interface Series {
  table: string;
  title: string;
  doc: string;
  /** A thread has one lane of states for all series, and one of its own for each other series. */
  lane: "none" | "states" | "spans" | "instants";
  hasTime: boolean;
  /** Its rows are samples of a metric, which the timeline always charts. */
  hasSamples: boolean;
  /** A row stands for the time before its tick, and not after it. */
  endsAtItsTime: boolean;
  /** By the `label` of a row, if it has a lane. `object` is what the row worked on, or else its
   * name, and `stateGroup` is an index into STATE_GROUPS. */
  labels: Columns<"name" | "object" | "stateGroup">;
  /** The measure of how long the events lasted, and that of the time they are spread over. */
  duration: number | null;
  stretch: number | null;
  /** The first measure counts the events. */
  rows: Rows;
  /** Where `rows` are too coarse to draw: the same events in finer ticks, without stacks. */
  outline: Rows | null;
}

export interface Metric {
  name: string;
  doc: string;
  unit: string;
  parts: { series: number; measure: number }[];
  hasData: boolean;
}

export interface Gauge {
  title: string;
  unit: string;
  recording: number;
  stepNs: number;
  values: number[];
}

export type ReportCell = string | [text: string, value: number | boolean | null];

export interface ReportColumn {
  name: string;
  type: "text" | "integer" | "real" | "bool";
  unit: string | null;
  looks: string[];
  whole: number;
}

/** A view of the whole run as `kymo report` made it, or else "diff". */
export interface Report {
  view: string;
  /** Null: the view's name, with a capital. */
  panelTitle: string | null;
  by: string;
  /** The operand that it is of in a comparison, or else 0. For "diff", the new one. */
  side: number;
  /** Of a "diff". */
  metric: string;
  /** The `table` of the series that has its events, or "". */
  subject: string;
  layout: Layout | null;
  title: string;
  stretches: boolean;
  takesSelection: boolean;
  isCut: boolean;
  columns: ReportColumn[];
  rows: ReportCell[][];
  notes: string[];
  warnings: string[];
}

/** Some of the recordings, with their words for `kymo diff` and `kymo report`. */
export interface Operand {
  name: string;
  word: string;
  files: string;
  first: number;
  count: number;
}

export interface Profile {
  texts: string[];
  recordings: string[];
  duration: number;
  firstMetric: string;
  /** Words for a command, each after a space. */
  files: string;
  options: string;
  /** The range that the page was written for. */
  bounds: { start: number; end: number } | null;
  operands: Operand[];
  /** There are two operands, which are never added up. */
  compares: boolean;
  pauses: { recording: number; start: number; end: number }[];
  warnings: string[];
  notices: string[];
  codeRemarks: string[];
  threads: Thread[];
  metrics: Metric[];
  series: Series[];
  gauges: Gauge[];
  tables: Report[];
  facts: (Facts | null)[];
  /** `brief` is the name cut to a width, and `handle` what --function takes for this function alone. */
  functions: Columns<"name" | "image" | "brief" | "handle">;
  /** A stack's caller is `back` rows before it. Row 0 stands above the roots. */
  stacks: Columns<"back" | "place">;
  /** The `depth` rows before a place are those that it is inlined into. `fn` is in `functions`,
   * and `instruction` is 0, or 1 more than a row of `instructions`. */
  places: Columns<"fn" | "depth" | "image" | "unit" | "file" | "line" | "address" | "instruction">;
  /** The rows of one function's body have one `listing`: its first row, plus 1. */
  instructions: Columns<"listing" | "address" | "text" | "fn" | "file" | "line">;
  source: Columns<"file" | "line" | "text">;
}

function unpack({ offset, count, width, least, rises }: Packed, planes: Uint8Array): Numbers {
  const isSmall = !rises && least + 256 ** width <= 2 ** 32;
  const values = isSmall ? new Uint32Array(count) : new Float64Array(count);
  if (rises && count) values[0] = least;
  else values.fill(least);
  for (let plane = 0; plane < width; plane++) {
    const bytes = planes.subarray(offset + plane * count);
    const scale = 256 ** plane;
    for (let i = 0; i < count; i++) values[i] += bytes[i] * scale;
  }
  if (rises) for (let i = 1; i < count; i++) values[i] += values[i - 1];
  return values;
}

/** Replaces each packed column with a getter, so that only those in use are ever unpacked. */
function addGetters(holder: object, planes: Uint8Array): void {
  for (const [key, value] of Object.entries(holder) as [string, unknown][]) {
    if (typeof value !== "object" || !value) continue;
    if ("rises" in value) {
      let column: Numbers | undefined;
      Object.defineProperty(holder, key, {
        get: () => (column ??= unpack(value as Packed, planes)),
      });
    } else {
      addGetters(value, planes);
    }
  }
}

async function decodeProfile(base64: string): Promise<Profile> {
  const binary = atob(base64);
  const deflated = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) deflated[i] = binary.charCodeAt(i);
  const inflater = new DecompressionStream("deflate");
  const source = new ReadableStream<BufferSource>({
    start(controller): void {
      controller.enqueue(deflated);
      controller.close();
    },
  });
  const bytes = new Uint8Array(await new Response(source.pipeThrough(inflater)).arrayBuffer());
  const end = bytes.indexOf(0);
  const decoded = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))) as Profile;
  const { series, facts, functions, stacks, places, instructions, source: lines } = decoded;
  addGetters(
    [series, facts, functions, stacks, places, instructions, lines],
    bytes.subarray(end + 1),
  );
  return decoded;
}

/** The page's one profile. Nothing reads it before `loadProfile` has finished. */
export let profile: Profile;

export async function loadProfile(base64: string): Promise<void> {
  profile = await decodeProfile(base64);
}

export function functionName(fn: number): string {
  return profile.texts[profile.functions.name[fn]];
}

export function functionImage(fn: number): string {
  return profile.texts[profile.functions.image[fn]];
}

export function functionBrief(fn: number): string {
  return profile.texts[profile.functions.brief[fn]];
}

export function functionHandle(fn: number): string {
  return profile.texts[profile.functions.handle[fn]];
}
