// Loads the data, and draws the page again whenever its state changes.
import "./style.css";
import { loadProfile, profile } from "./data/payload";
import {
  handleKey,
  overview,
  pageControls,
  panelLinks,
  searchBox,
  selectionControls,
  warningBar,
} from "./frame";
import { chosenPanel } from "./panels/all";
import { focusRow, rememberScrolling, restoreScrolling, tableRows } from "./position";
import { state, watchState } from "./state";
import { theme } from "./theme";
import { forgetRemovedCanvases, hideTooltip } from "./widgets/canvas";
import { element, present } from "./widgets/dom";

const [main] = document.getElementsByTagName("main");
const controls = element("div", { class: "toolbar" });
const panelList = element("nav", { "aria-label": "Panels" });
const strip = element("aside");
const lastDrawn = { strip: "", place: "" };

function drawOverview(isWanted: boolean): void {
  const { metric, time, threads, process, side } = state;
  const key = JSON.stringify([isWanted, metric, time, threads, process, side, theme()]);
  if (key !== lastDrawn.strip) strip.replaceChildren(...(isWanted ? [overview()] : []));
  lastDrawn.strip = key;
}

/** After a step to another place the old control is gone, so the focus goes to what is there. */
function restoreFocus(old: Element | null): void {
  if (old?.isConnected && old !== document.body && old !== main) return;
  const same = old?.id ? document.getElementById(old.id) : null;
  const first = main.querySelector<HTMLElement>("#flame, #timeline, #items .focus a");
  (same && !same.matches(":disabled") ? same : (first ?? main)).focus({ preventScroll: true });
}

function draw(): void {
  const focused = document.activeElement;
  const row = focused instanceof HTMLTableRowElement ? tableRows().indexOf(focused) : -1;
  rememberScrolling();
  const panel = chosenPanel();
  const place = JSON.stringify([panel.name, state.at, state.function, state.row]);
  hideTooltip();
  document.documentElement.dataset.theme = theme();
  searchBox().value = state.search;
  controls.replaceChildren(...present(selectionControls()));
  panelList.replaceChildren(...present(panelLinks()));
  drawOverview(profile.threads.length > 0 && panel.name !== "timeline");
  main.replaceChildren(...present([warningBar(), ...panel.draw()]));
  main.dataset.panel = panel.name;
  const staysInPlace = place === lastDrawn.place;
  lastDrawn.place = place;
  restoreScrolling(staysInPlace);
  forgetRemovedCanvases();
  restoreFocus(focused);
  if (row >= 0) focusRow(tableRows().at(staysInPlace ? row : 0));
}

async function start(): Promise<void> {
  const data = document.getElementById("data");
  await loadProfile(data?.textContent ?? "");
  data?.remove();
  document.querySelector("header")?.append(controls, searchBox(), ...present(pageControls()));
  main.before(panelList, strip);
  main.tabIndex = -1;
  history.scrollRestoration = "manual";
  watchState(draw);
  addEventListener("keydown", handleKey);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  draw();
}

document.documentElement.dataset.theme = theme();
start().catch((cause: unknown) => {
  const text = `The data in this page cannot be read (${String(cause)}). Run kymo view again, or try a newer browser.`;
  main.prepend(element("p", { class: "warning" }, text));
});
