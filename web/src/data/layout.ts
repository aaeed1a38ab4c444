// A view's layout and its facts, as src/views/tally/layout.h and src/analysis/facts/facts.h declare them.
import type { Numbers, Rows } from "./payload";

export interface Rule {
  kind:
    | "fixed"
    | "label"
    | "sum"
    | "isZero"
    | "largest"
    | "percentile"
    | "ratio"
    | "share"
    | "heaviest"
    | "shares"
    | "earliest"
    | "latest"
    | "threads"
    | "threadSum"
    | "sinceLast";
  label: number;
  value: number;
  other: number;
  text: string | null;
  /** It cannot be worked out from facts that have been summed. */
  needsEach: boolean;
}

/** Each mask has a bit for each label or value. */
export interface Part {
  keys: number;
  lists: boolean;
  needsLabels: number;
  needsValues: number;
  isAlwaysShown: boolean;
  limit: number;
  metric: string | null;
  order: { rule: Rule; rises: boolean }[];
  /** One for each column. */
  rules: Rule[];
}

export interface Layout {
  /** An index into the profile's facts, and this layout's place among those that share them. */
  facts: number;
  place: number;
  parts: Part[];
  /** `whole` is what its shares are shares of, and `metric` is "" unless it has names of functions. */
  columns: { whole: Rule; metric: string }[];
  counted: number;
  title: string | null;
  figures: { rule: Rule; unit: string }[];
  stacks: { value: number; title: string }[];
}

export const [SCOPE_OWNER, SCOPE_ANY, SCOPE_COUNT] = [0, 1, 3];

export interface Facts {
  /** A row's `thread` is its thread times SCOPE_COUNT, plus its scope. With ticks of 1 ns, each is one fact. */
  rows: Rows;
  /** Each is by a row's `label`, and holds an index into the texts, or a number in zigzag code. */
  labels: Numbers[];
  textLabels: number;
  peakValues: number;
  /** How many of the view's layouts it has the labels of. */
  layoutCount: number;
  hasStacks: boolean;
  hasNoThreads: boolean;
}
