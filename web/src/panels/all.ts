// The list of panels. One that would have nothing to show is left out.
import { once } from "../data/memo";
import { profile } from "../data/payload";
import { state } from "../state";
import { butterflyPanel } from "./butterfly";
import { differencePanel } from "./difference";
import { drillPanel } from "./drill";
import { flamePanel } from "./flame";
import { functionsPanel, imagesPanel, processesPanel, threadsPanel } from "./lists";
import type { Panel } from "./panel";
import { reportPanels } from "./reports";
import { summaryPanel } from "./summary";
import { timelinePanel } from "./timeline";
import { callersPanel, treePanel } from "./trees";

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
