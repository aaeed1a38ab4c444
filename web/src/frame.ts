// What surrounds the panel: the controls, the list of panels, the overview, and the keys.
import { once } from "./data/memo";
import { profile } from "./data/payload";
import { chosenMetric, chosenTids, formatRange, hasSelection, parseRange } from "./data/selection";
import { chosenPanel, panelGroups } from "./panels/all";
import { go, state } from "./state";
import { type Child, button, choice, element, link } from "./widgets/dom";
import { rangeBrush, rateChart, ruler, wholeRun } from "./widgets/time_axis";

const KEYS = [
  ["/", "Search: marks a flame graph, and filters tables and threads"],
  ["[ and ]", "The panel before, and the next"],
  ["m, r", "Go to the metric, or to the range"],
  ["x", "Clear the selection"],
  ["t", "Change the theme"],
  ["Arrows", "Move in a flame graph; move the timeline"],
  ["Enter", "Zoom to a box; select what the timeline shows"],
  ["Shift+Enter, Shift+click", "A box's callers, callees and code"],
  ["Backspace", "Zoom out by one box; go up in the drill-down"],
  ["Escape", "Zoom out of a flame graph"],
  ["+ and -", "Zoom the timeline"],
];

export function theme(): string {
  if (["light", "dark"].includes(state.theme)) return state.theme;
  return matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
}

function changeTheme(): void {
  go({ theme: theme() === "dark" ? "light" : "dark" }, true);
}

function clearSelection(): void {
  if (hasSelection()) go({ time: "", threads: "" });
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
  box.oninput = (): void => {
    go({ search: box.value }, state.search !== "");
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

export function selectionControls(): Child[] {
  if (!profile.threads.length) return [];
  const count = chosenTids().length;
  const metrics = profile.metrics.map(({ name }): [string, string] => [name, name]);
  const threads = `${count} ${count > 1 ? "threads" : "thread"}`;
  return [
    choice("metric", "Metric", metrics, chosenMetric().name),
    rangeBox(),
    count > 0 && link(threads, { panel: "timeline" }, { title: state.threads }),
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
function actOn(key: string): boolean {
  const control = { "/": "search", m: "metric", r: "time" }[key];
  const up = [...document.querySelectorAll<HTMLElement>(".trail a")].at(-2);
  if (control) document.getElementById(control)?.focus();
  else if (key === "[" || key === "]") stepPanel(key === "[" ? -1 : 1);
  else if (key === "x") clearSelection();
  else if (key === "t") changeTheme();
  else if (key === "?") showHelp();
  else if (key === "Backspace" && up) up.click();
  else return false;
  return true;
}

export function handleKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.defaultPrevented || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (target.matches("input:not([type=checkbox]), select, dialog *")) {
    if (event.key === "Escape" && !target.closest("dialog"))
      document.querySelector("main")?.focus();
  } else if (actOn(event.key)) {
    event.preventDefault();
  }
}
