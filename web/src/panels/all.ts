// The list of panels. One that would have nothing to show is left out.
import { once } from "../data/memo";
import { profile } from "../data/payload";
import { hasSelection } from "../data/selection";
import { addressOf, state } from "../state";
import { element } from "../widgets/dom";
import { butterflyPanel } from "./butterfly";
import { differencePanel } from "./difference";
import { drillPanel } from "./drill";
import { flamePanel } from "./flame";
import { functionTable, functionsPanel, imagesPanel, processesPanel, threadsPanel } from "./lists";
import { type Panel, metricHeadline } from "./panel";
import { reportPanels } from "./reports";
import { timelinePanel } from "./timeline";
import { callersPanel, treePanel } from "./trees";

const summary = document.getElementById("summary");
const summaryLinks = [...(summary?.querySelectorAll("a") ?? [])].map((link) => ({
  link,
  change: {
    side: "",
    ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))),
    ...(link.closest("[data-side='0']:not(:only-child)") && { side: "old" }),
  },
}));

/** The summary is written with the page, and so is of the whole run. */
const summaryPanel: Panel = {
  name: "",
  title: "Summary",
  draw() {
    for (const { link, change } of summaryLinks) link.href = addressOf(change);
    if (!hasSelection()) return [summary];
    const divider = element("h3", { class: "divider" }, "The whole run");
    return [metricHeadline("functions"), functionTable(8), divider, summary];
  },
};

export const panelGroups = once((): Panel[][] => {
  const hasEvents = profile.threads.length > 0;
  const processes = new Set(profile.threads.filter(({ pid }) => pid).map((one) => one.processId));
  const pictures = [
    flamePanel,
    ...(profile.operands.length > 1 ? [differencePanel] : []),
    timelinePanel,
    drillPanel,
  ];
  const lists = [
    functionsPanel,
    treePanel,
    callersPanel,
    butterflyPanel,
    imagesPanel,
    threadsPanel,
  ];
  if (processes.size > 1 || (!profile.compares && profile.recordings.length > 1))
    lists.push(processesPanel);
  const reports = reportPanels();
  const changes = reports.filter(({ name }) => name === "diff");
  return [
    [summaryPanel, ...changes, ...(hasEvents ? pictures : [])],
    hasEvents ? lists : [],
    reports.filter((panel) => !changes.includes(panel)),
  ];
});

export function chosenPanel(): Panel {
  return (
    panelGroups()
      .flat()
      .find(({ name }) => name === state.panel) ?? summaryPanel
  );
}
