// The drill-down, from the run to one instruction, by the rules of src/views/code/drill.c.
import { placeWeights } from "../data/calls";
import { addTo, entryOf, fraction, largest, sum } from "../data/memo";
import { functionName, profile } from "../data/payload";
import { chosenMetric, weightsBy } from "../data/selection";
import { formatShare, pathTail } from "../data/units";
import { type Change, state } from "../state";
import { checkbox, choice, element, link, toolbar } from "../widgets/dom";
import { briefName } from "../widgets/names";
import {
  type Column,
  amountColumn,
  bar,
  scrollInBox,
  shareOf,
  table,
  textColumn,
} from "../widgets/table";
import { bodyOf, codeListings, hex, sourceLine } from "./code";
import { type Panel, metricHeadline } from "./panel";

const LEVELS = ["image", "unit", "file", "function", "line", "instruction"];
const [FUNCTION, LINE, INSTRUCTION] = [3, 4, 5];
const UNKNOWN = "[unknown]";
/** Names have their control characters escaped, so this one can stand between them. */
const SEPARATOR = "\n";

interface Item {
  name: string;
  weight: number;
  places: number[];
  /** Of an instruction. */
  address?: number;
}

function instructionName(row: number): string {
  const { address, text } = profile.instructions;
  return `${hex(address[row])}  ${profile.texts[text[row]]}`;
}

function nameAt(level: number, place: number): string {
  const { image, unit, file, fn, line, address, instruction } = profile.places;
  if (level < FUNCTION) return profile.texts[[image, unit, file][level][place]];
  if (level === FUNCTION) return functionName(fn[place]) || UNKNOWN;
  if (level === LINE) return line[place] ? `${profile.texts[file[place]]}:${line[place]}` : UNKNOWN;
  if (instruction[place]) return instructionName(instruction[place] - 1);
  return address[place] ? hex(address[place]) : UNKNOWN;
}

function shortName(level: number, name: string): string {
  return level === FUNCTION || level === INSTRUCTION ? name : pathTail(name);
}

/** A sample lands just after a slow instruction, so those of the line that have none are listed too. */
function addUnhit(items: Map<string, Item>, places: number[]): void {
  const { listing, file, line, fn } = profile.instructions;
  const listed = new Set<number>();
  for (const hit of places.map((place) => profile.places.instruction[place] - 1)) {
    if (hit < 0 || listed.has(listing[hit])) continue;
    listed.add(listing[hit]);
    for (const row of bodyOf(hit)) {
      const name = instructionName(row);
      if (line[row] === line[hit] && file[row] === file[hit] && fn[row] === fn[hit])
        entryOf(items, name, () => ({ name, weight: 0, places: [] }));
    }
  }
}

function itemsAt(level: number, places: number[], weights: Float64Array): Item[] {
  const items = new Map<string, Item>();
  for (const place of places) {
    const name = nameAt(level, place);
    const item = entryOf(items, name, (): Item => ({ name, weight: 0, places: [] }));
    item.weight += weights[place];
    item.places.push(place);
  }
  if (level < INSTRUCTION)
    return [...items.values()].sort((left, right) => right.weight - left.weight);
  addUnhit(items, places);
  const address = (item: Item): number => parseInt(item.name, 16) || 0;
  return [...items.values()].sort((left, right) => address(left) - address(right));
}

function gather(items: Item[], parentWeight: number): Item[] {
  const cutoff = (parseFloat(state.gather) / 100) * parentWeight;
  const light = items.filter((item) => item.weight < cutoff);
  if (light.length < 2) return items;
  const rest = {
    name: `[${light.length} others]`,
    weight: sum(light.map((item) => item.weight)),
    places: [],
  };
  return [...items.filter((item) => item.weight >= cutoff), rest];
}

/** Going into an item passes the levels that would have only one row. */
function into(path: string[], item: Item): Change | null {
  if (!item.places.length) return null;
  const names = [...path, item.name];
  for (let level = names.length; level < INSTRUCTION; level++) {
    const name = nameAt(level, item.places[0]);
    if (item.places.some((place) => nameAt(level, place) !== name)) break;
    names.push(name);
  }
  return { at: names.join(SEPARATOR), search: "" };
}

function trailOf(trail: Item[]): HTMLElement {
  const steps = trail.map((item, depth) => {
    const at = trail
      .slice(1, depth + 1)
      .map((step) => step.name)
      .join(SEPARATOR);
    const isLast = depth === trail.length - 1;
    return element(
      "li",
      {},
      element("small", {}, depth ? LEVELS[depth - 1] : "run"),
      link(
        shortName(depth - 1, item.name),
        { at },
        { title: item.name, "aria-current": isLast && "location" },
      ),
      element("span", { title: item.weight }, formatShare(fraction(item.weight, trail[0].weight))),
    );
  });
  return element("ol", { class: "trail", "aria-label": "Path" }, ...steps);
}

function itemTable(
  path: string[],
  parent: Item,
  weights: Float64Array,
  whole: number,
): HTMLElement {
  const level = path.length;
  const items = gather(itemsAt(level, parent.places, weights), parent.weight);
  const most = largest(items.map((item) => item.weight));
  const heaviest = state.stretch ? most : 0;
  // A name keeps its folder only if another of the level ends in the same way.
  const tails = new Map<string, number>();
  for (const item of items) addTo(tails, shortName(level, item.name), 1);
  const name = (item: Item): string =>
    tails.get(shortName(level, item.name)) === 1 ? shortName(level, item.name) : item.name;
  const { file, line } = profile.places;
  const source = ({ places }: Item): string =>
    sourceLine(file[places[0]], line[places[0]])?.trim() ?? "";
  const columns: Column<Item>[] = [
    amountColumn("self", (item) => item.weight, chosenMetric().unit, whole, heaviest || whole),
    {
      name: "of_parent",
      look: "barred",
      value: (item) => fraction(item.weight, parent.weight),
      show: ({ weight }) => [
        shareOf(fraction(weight, parent.weight)),
        bar(fraction(weight, heaviest || parent.weight)),
      ],
    },
    {
      ...textColumn(LEVELS[level], name, level === INSTRUCTION ? "code" : ""),
      show(item) {
        const [text, change] = [
          level === FUNCTION ? briefName(name(item)) : name(item),
          into(path, item),
        ];
        return [change ? link(text, change) : text];
      },
    },
    ...(level === LINE ? [textColumn("source", source, "minor code")] : []),
  ];
  const chosen = state.at.split(SEPARATOR).at(INSTRUCTION);
  const focus =
    items.find((item) => item.name === chosen) ?? items.find((item) => item.weight === most);
  const rowClass = (item: Item): string =>
    item !== focus ? "" : item.name === chosen ? "focus chosen" : "focus";
  const made = table(items, columns, {
    rowClass,
    pageRows: level === INSTRUCTION ? 1000 : undefined,
  });
  made.id = "items";
  if (level >= LINE) scrollInBox(made, "short");
  return made;
}

export const drillPanel: Panel = {
  name: "drill",
  title: "Drill-down",
  draw() {
    const weights = placeWeights(weightsBy("stack"));
    const whole = sum(weights);
    const trail = [
      { name: "all", weight: whole, places: [...weights.keys()].filter((at) => weights[at]) },
    ];
    for (const name of state.at.split(SEPARATOR, LEVELS.length)) {
      const items = itemsAt(trail.length - 1, trail[trail.length - 1].places, weights);
      const item = items.find((other) => other.name === name);
      if (!item?.weight) break;
      trail.push(item);
    }
    const path = trail.slice(1, LEVELS.length).map((item) => item.name);
    const chosen = new Set(path.length > LINE ? trail[trail.length - 1].places : []);
    const inFunction = (place: number): boolean =>
      path.slice(0, LINE).every((name, level) => nameAt(level, place) === name);
    const gathers = ["0.1", "0.5", "1", "2", "5", "10"].map((share): [string, string] => [
      share,
      `under ${share}%`,
    ]);
    return [
      metricHeadline(
        "drill",
        ...(path.length
          ? ["--at", path.map((name, level) => shortName(level, name)).join("/")]
          : []),
      ),
      trailOf(trail),
      toolbar(
        checkbox("stretch", "Stretch the bars"),
        choice("gather", "Gather rows", [["", "never"], ...gathers]),
      ),
      itemTable(path, trail[path.length], weights, whole),
      path.length > FUNCTION && codeListings(inFunction, (place) => chosen.has(place)),
    ];
  },
};
