// What surrounds the panel: the controls, the list of panels, the overview, and the keys.
import { once } from "./data/memo";
import { profile } from "./data/payload";
import {
  chosenMetric,
  chosenProcess,
  chosenTids,
  formatRange,
  hasSelection,
  parseRange,
} from "./data/selection";
import { chosenPanel, panelGroups } from "./panels/all";
import { moveInRows } from "./position";
import { entryId, go, state } from "./state";
import { flipTheme } from "./theme";
import { type Child, button, choice, element, link } from "./widgets/dom";
import { rangeBrush, rateChart, ruler, wholeRun } from "./widgets/time_axis";

const KEYS = [
  ["/", "Search this panel: marks a flame graph, and filters tables and threads"],
  ["[ and ]", "The panel before, and the next"],
  ["m, r", "Go to the metric, or to the range"],
  ["x", "Clear the selection"],
  ["t", "Change the theme"],
  ["Arrows", "Move among rows and boxes; open and close a tree's row; move the timeline"],
  ["Enter", "Follow a row's link; zoom to a box; select what the timeline shows"],
  ["Shift+Enter, Shift+click", "A box's callers, callees and code"],
  ["Backspace", "Zoom out by one box; go up in the drill-down"],
  ["Escape", "Clear the search; zoom out of a flame graph"],
  ["+ and -", "Zoom the timeline"],
];

function changeTheme(): void {
  flipTheme();
  go({}, true);
}

function clearSelection(): void {
  if (hasSelection()) go({ time: "", threads: "", process: "" });
}

const help = once(() => {
  const rows = KEYS.map(([key, action]) =>
    element(
      "tr",
      {},
      element("th", { class: "text" }, key),
      element("td", { class: "text" }, action),
    ),
  );
  const close = element("form", { method: "dialog" }, element("button", {}, "Close"));
  const dialog = element(
    "dialog",
    {},
    element("h2", {}, "Keys"),
    element("table", {}, ...rows),
    close,
  );
  return document.body.appendChild(dialog);
});

function showHelp(): void {
  help().showModal();
}

/** It is made once, so that drawing again does not disturb the typing. */
export const searchBox = once(() => {
  const box = element("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
  });
  // Typing on, or taking a letter back, amends the search. Anything else is a new one in the history.
  let typedEntry = 0;
  box.oninput = (): void => {
    const [old, text] = [state.search, box.value];
    const amends = old !== "" && text !== "" && (text.startsWith(old) || text === old.slice(0, -1));
    go({ search: text }, amends && typedEntry === entryId());
    typedEntry = entryId();
  };
  box.onchange = (): void => {
    typedEntry = 0;
  };
  return box;
});

function rangeBox(): HTMLElement {
  const box = element("input", {
    id: "time",
    value: state.time,
    placeholder: "all, or 1s..1.5s",
    size: 17,
  });
  box.onchange = (): void => {
    const range = parseRange(box.value);
    const isValid = range !== null || !box.value.trim();
    box.setCustomValidity(isValid ? "" : "Give a range such as 1.5s..2s, 500ms.. or ..3");
    // The box is about to be replaced, which must wait until the focus has moved on.
    if (box.reportValidity())
      setTimeout(() => {
        go({ time: range ? formatRange(range) : "" });
      });
  };
  return element("label", {}, "Range", box);
}

/** Threads and processes belong to one side. */
function sideChoice(): HTMLElement {
  const sides: [string, string][] = [
    ["", "new"],
    ["old", "old"],
  ];
  return choice("side", "Side", sides, state.side, (side) => {
    go({ side, threads: "", process: "" });
  });
}

/** One line, which opens to the whole of each warning. The summary has them in full. */
export function warningBar(): Child {
  const [first, ...rest] = profile.warnings;
  if (!first || !chosenPanel().name) return null;
  const line = element(
    "summary",
    {},
    rest.length ? `${rest.length + 1} warnings: ` : "Warning: ",
    first,
  );
  return element(
    "details",
    { id: "warnings" },
    line,
    ...rest.map((text) => element("p", {}, text)),
  );
}

export function selectionControls(): Child[] {
  if (!profile.threads.length) return [];
  const count = chosenTids().length;
  const metrics = profile.metrics
    .filter((metric) => metric.hasData || metric === chosenMetric())
    .map(({ name }): [string, string] => [name, name]);
  const threads = `${count} ${count > 1 ? "threads" : "thread"}`;
  const process = chosenProcess();
  const showsOneSide = profile.compares && !["", "diff", "difference"].includes(chosenPanel().name);
  return [
    showsOneSide && sideChoice(),
    choice("metric", "Metric", metrics, chosenMetric().name),
    rangeBox(),
    count > 0 && link(threads, { panel: "timeline" }, { title: state.threads }),
    process && element("span", { title: process.command }, `${process.process} ${process.pid}`),
    hasSelection() && button("clear", "Clear", clearSelection),
  ];
}

export function pageControls(): Child[] {
  return [button("theme", "Theme", changeTheme), button("help", "Keys", showHelp)];
}

export function panelLinks(): Child[] {
  const entry = (name: string, title: string): HTMLElement =>
    link(
      title,
      { panel: name },
      { id: `panel-${name}`, "aria-current": name === chosenPanel().name && "page" },
    );
  return panelGroups()
    .filter((group) => group.length)
    .map((group) => element("div", {}, ...group.map(({ name, title }) => entry(name, title))));
}

export function overview(): HTMLElement {
  const area = element(
    "div",
    { id: "overview" },
    ruler(wholeRun()),
    rateChart(chosenMetric(), wholeRun()),
  );
  area.append(rangeBrush(area, wholeRun()));
  return area;
}

function stepPanel(step: number): void {
  const panels = panelGroups().flat();
  go({
    panel: panels[(panels.indexOf(chosenPanel()) + step + panels.length) % panels.length].name,
  });
}

/** Returns whether the key is one of the page's. */
function actOn(key: string, target: HTMLElement): boolean {
  const control = { "/": "search", m: "metric", r: "time" }[key];
  const up = [...document.querySelectorAll<HTMLElement>(".trail a")].at(-2);
  if (control) document.getElementById(control)?.focus();
  else if (key === "[" || key === "]") stepPanel(key === "[" ? -1 : 1);
  else if (key === "x") clearSelection();
  else if (key === "t") changeTheme();
  else if (key === "?") showHelp();
  else if (key === "Backspace" && up) up.click();
  else if (key === "Escape" && state.search) go({ search: "" });
  else return moveInRows(key, target);
  return true;
}

export function handleKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.defaultPrevented || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (target.matches("input:not([type=checkbox]), select, dialog *")) {
    const leaves = event.key === "Escape" || (event.key === "ArrowDown" && target === searchBox());
    if (!leaves || target.closest("dialog")) return;
    event.preventDefault();
    document.querySelector<HTMLElement>("main")?.focus();
    if (event.key === "Escape" && state.search) go({ search: "" });
    else if (event.key === "ArrowDown") moveInRows(event.key, document.body);
  } else if (actOn(event.key, target)) {
    event.preventDefault();
  }
}
