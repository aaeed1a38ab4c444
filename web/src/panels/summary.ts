// The summary is written with the page, and so is of the whole run. This makes its links keep the state.
import { hasSelection } from "../data/selection";
import { type Change, addressOf } from "../state";
import { element } from "../widgets/dom";
import { withFunctionLinks } from "../widgets/names";
import { functionTable } from "./lists";
import { type Panel, metricHeadline } from "./panel";

const summary = document.getElementById("summary");

const findings = [...(summary?.querySelectorAll<HTMLAnchorElement>("h2 a") ?? [])].map((link) => {
  const side = link.closest("[data-side='0']:not(:only-child)") ? "old" : "";
  const change: Change = { ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))), side };
  return { link, change };
});

function linkFunctions(section: Element, { metric = "", side }: Change): void {
  const headings = [...section.querySelectorAll("thead th")].map(({ textContent }) => textContent);
  for (const cell of section.querySelectorAll<HTMLTableCellElement>("td.text"))
    if (headings[cell.cellIndex] === "function") {
      const [link] = withFunctionLinks(cell.title, { metric, side });
      if (!(link instanceof HTMLElement)) continue;
      link.textContent = cell.textContent;
      cell.replaceChildren(link);
    }
}

export const summaryPanel: Panel = {
  name: "",
  title: "Summary",
  draw() {
    for (const { link, change } of findings) {
      link.href = addressOf(change);
      linkFunctions(link.closest("section") ?? link, change);
    }
    if (!hasSelection()) return [summary];
    const divider = element("h3", { class: "divider" }, "The whole run");
    return [metricHeadline("functions"), functionTable(8), divider, summary];
  },
};
