// Source lines and instructions, with their weights.
import { type Sum, callTree, placeWeights, sumByKey } from "../data/calls";
import { addTo, entryOf, once, sum } from "../data/memo";
import { functionImage, profile } from "../data/payload";
import { chosenMetric, weightsBy } from "../data/selection";
import { formatAmount, formatShare, pathTail } from "../data/units";
import { element, note } from "../widgets/dom";
import { type Column, blankAtZero, scrollInBox, table, textColumn } from "../widgets/table";

const CONTEXT_LINES = 3;
/** A longer listing is cut to the rows near those with weight, and then to those around its focus. */
const MAX_ROWS = 1500;
/** As in `kymo report`, a row with this share of the whole is marked. */
const HOT_SHARE = 0.05;

interface Row {
  section: string;
  /** A line's number or an address; 0 for a remark. */
  position: number;
  text: string;
  self: number;
  total: number;
  isChosen: boolean;
}

const sourceTexts = once(() => {
  const { file, line, text } = profile.source;
  return new Map(Array.from(text, (id, i) => [`${file[i]}:${line[i]}`, profile.texts[id]]));
});

export function sourceLine(file: number, line: number): string | undefined {
  return sourceTexts().get(`${file}:${line}`);
}

export function hex(address: number): string {
  return `0x${address.toString(16)}`;
}

/** Returns the rows of `profile.instructions` that are in the same body as this one. */
export function bodyOf(instruction: number): number[] {
  const { listing } = profile.instructions;
  const rows = [];
  for (let row = listing[instruction] - 1; listing[row] === listing[instruction]; row++)
    rows.push(row);
  return rows;
}

function remark(section: string, text: string): Row {
  return { section, position: 0, text, self: 0, total: 0, isChosen: false };
}

function sourceRows(places: number[], isChosen: (place: number) => boolean): Row[] {
  const { fn, file, line } = profile.places;
  // Other functions may have the same lines, as the instances of a template do.
  const wanted = new Set(places.map((place) => fn[place]));
  const sums = new Map<string, Sum>();
  for (const { key, self, total } of sumByKey(callTree(weightsBy("stack"), "line"))) {
    if (!wanted.has(fn[key])) continue;
    const found = entryOf(sums, `${file[key]}:${line[key]}`, () => ({ key, self: 0, total: 0 }));
    found.self += self;
    found.total += total;
  }
  const hitsByFile = new Map<number, Map<number, boolean>>();
  for (const place of places) {
    if (!line[place] || !sums.has(`${file[place]}:${line[place]}`)) continue;
    const hits = entryOf(hitsByFile, file[place], () => new Map<number, boolean>());
    hits.set(line[place], hits.get(line[place]) === true || isChosen(place));
  }
  const rows: Row[] = [];
  for (const [id, hits] of hitsByFile) {
    const section = profile.texts[id];
    let next = 0;
    for (const hit of [...hits.keys()].sort((left, right) => left - right)) {
      let at = Math.max(next, hit - CONTEXT_LINES, 1);
      while (next && at > next && hit - at < 30 && sourceLine(id, at - 1) !== undefined) at--;
      if (next && at > next) rows.push(remark(section, "⋯"));
      for (; at <= hit + CONTEXT_LINES; at++) {
        const text = sourceLine(id, at);
        const { self = 0, total = 0 } = sums.get(`${id}:${at}`) ?? {};
        if (text !== undefined || total)
          rows.push({
            section,
            position: at,
            text: text ?? "",
            self,
            total,
            isChosen: hits.get(at) === true,
          });
      }
      next = at;
    }
  }
  return rows;
}

function instructionRows(places: number[], isChosen: (place: number) => boolean): Row[] {
  const { texts, instructions: code } = profile;
  const { instruction } = profile.places;
  const ofPlaces = placeWeights(weightsBy("stack"));
  const weights = new Map<number, number>();
  ofPlaces.forEach((weight, place) => {
    if (weight && instruction[place]) addTo(weights, instruction[place] - 1, weight);
  });
  const hits = places.filter((place) => ofPlaces[place] && instruction[place]);
  const chosen = new Set(hits.filter(isChosen).map((place) => instruction[place] - 1));
  const bodies = new Map<number, number>();
  for (const place of hits)
    addTo(bodies, code.listing[instruction[place] - 1] - 1, ofPlaces[place]);
  const rows: Row[] = [];
  for (const [first] of [...bodies].sort((left, right) => right[1] - left[1])) {
    const section = bodies.size > 1 ? `The body at ${hex(code.address[first])}` : "";
    for (const at of bodyOf(first)) {
      const [file, line] = [code.file[at], code.line[at]];
      if (line && (at === first || line !== code.line[at - 1] || file !== code.file[at - 1]))
        rows.push(
          remark(
            section,
            `; ${pathTail(texts[file])}:${line}  ${sourceLine(file, line)?.trim() ?? ""}`,
          ),
        );
      const self = weights.get(at) ?? 0;
      rows.push({
        section,
        position: code.address[at],
        text: texts[code.text[at]],
        self,
        total: self,
        isChosen: chosen.has(at),
      });
    }
  }
  return rows;
}

function nearWeight(rows: Row[]): Row[] {
  const isNear = (at: number): boolean =>
    rows.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some((row) => row.total);
  return rows.flatMap((row, at) =>
    isNear(at) ? [row] : at && isNear(at - 1) ? [remark(row.section, "⋯")] : [],
  );
}

function listing(title: string, every: Row[], isSource: boolean): HTMLElement {
  const all = every.length > MAX_ROWS ? nearWeight(every) : every;
  const { unit } = chosenMetric();
  const whole = sum(weightsBy("stack"));
  const rank = (row: Row): number => row.total + (row.isChosen ? whole : 0);
  const focus = all.reduce((best, row) => (rank(row) > rank(best) ? row : best));
  const first = Math.max(0, Math.min(all.indexOf(focus) - MAX_ROWS / 2, all.length - MAX_ROWS));
  const rows = all.slice(first, first + MAX_ROWS);
  const position = (row: Row): string[] => [isSource ? String(row.position) : hex(row.position)];
  const share = (name: "self" | "total"): Column<Row> =>
    blankAtZero({
      name,
      value: (row) => row[name],
      show: (row) => [
        element("span", { title: formatAmount(row[name], unit) }, formatShare(row[name] / whole)),
      ],
    });
  const columns: Column<Row>[] = [
    share("self"),
    ...(isSource ? [share("total")] : []),
    blankAtZero({
      name: isSource ? "line" : "address",
      look: "minor",
      value: (row) => row.position,
      show: position,
    }),
    textColumn("text", (row) => row.text, "wide code"),
  ];
  const rowClass = (row: Row): string =>
    Object.entries({
      focus: row === focus,
      chosen: row.isChosen,
      hot: row.self > 0 && row.self >= HOT_SHARE * whole,
      minor: !row.position,
    })
      .flatMap(([name, applies]) => (applies ? [name] : []))
      .join(" ");
  const options = { keepsOrder: true, keepsAll: true, pageRows: MAX_ROWS, rowClass };
  const box = table(rows, columns, { ...options, section: (row) => row.section });
  scrollInBox(box, "listing");
  const cut = rows.length < every.length && note(`Showing ${rows.length} of ${every.length} rows.`);
  return element("section", { id: title.toLowerCase() }, element("h3", {}, title), box, cut);
}

/** Lists the code of the places that are wanted, and marks the chosen ones. */
export function codeListings(
  isWanted: (place: number) => boolean,
  isChosen: (place: number) => boolean = () => false,
): HTMLElement {
  const places = [...profile.places.fn.keys()].filter(isWanted);
  const source = sourceRows(places, isChosen);
  const instructions = instructionRows(places, isChosen);
  const isCode = places.some((place) => functionImage(profile.places.fn[place]));
  if (!isCode && !source.length) return element("div", {});
  const hasText = source.some((row) => row.position && row.text);
  const file = source.at(0)?.section;
  const remarks = profile.codeRemarks.filter(
    (text) => text.startsWith("The page") || (file && text.includes(file)),
  );
  return element(
    "div",
    {},
    element(
      "div",
      { class: "pair" },
      source.length > 0 && listing("Source", source, true),
      instructions.length > 0 && listing("Instructions", instructions, false),
    ),
    !hasText &&
      note(
        file
          ? "The page does not have the text of this file."
          : "The recording has no line numbers for this code.",
      ),
    ...(hasText && instructions.length ? [] : remarks.map((text) => note(text))),
  );
}
