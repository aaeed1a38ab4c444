// Times a page of kymo's and speedscope in turn, and prints the seconds of each round as JSON.
// Usage: node time_pages.js PAGE.html PROFILE.speedscope.json ROUNDS
import { pathToFileURL } from "node:url";
import { startBrowser } from "./browser.js";

/** @typedef {import("playwright-core").Page} Page */

const SPEEDSCOPE = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
const [pagePath, profilePath, rounds] = process.argv.slice(2);

/**
 * From the start of navigation to the frame that shows the flame graph, then each zoom likewise.
 * @param {Page} page
 * @returns {Promise<{ready: number, zooms: number[]}>}
 */
async function timeKymo(page) {
  await page.goto(`${pathToFileURL(pagePath)}#panel=flame`, { waitUntil: "commit" });
  return page.evaluate(async () => {
    /** @returns {Promise<void>} */
    const painted = () =>
      new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    /** @returns {HTMLElement | null} */
    const flame = () => document.querySelector("#flame[width]");
    while (!flame()) await painted();
    const ready = performance.now() / 1000;
    const zooms = [];
    for (const depth of [2, 3, 4, 5, 0]) {
      await new Promise((resolve) => setTimeout(resolve, 107));
      const target = /** @type {HTMLElement} */ (flame());
      const { left, top } = target.getBoundingClientRect();
      const [before, start] = [location.hash, performance.now()];
      target.dispatchEvent(
        new MouseEvent("click", { clientX: left + 2, clientY: top + 19 * depth + 9 }),
      );
      await painted();
      zooms.push((performance.now() - start) / 1000);
      if (location.hash === before || !flame()) throw new Error("the click did not zoom");
    }
    return { ready, zooms };
  });
}

/**
 * Only from being handed the file to having read it, which is when it sets the title. Its start-up
 * and its drawing, which needs a GPU to be quick, are left out.
 * @param {Page} page
 * @returns {Promise<number>}
 */
async function timeSpeedscope(page) {
  await page.goto(SPEEDSCOPE.href);
  await page.evaluate(() => {
    addEventListener("change", () => performance.mark("given"), true);
    new MutationObserver(() => performance.mark("read")).observe(document.head, {
      subtree: true,
      childList: true,
    });
  });
  await page.setInputFiles("#file", profilePath);
  await page.waitForFunction(() => document.title !== "speedscope", null, { timeout: 120_000 });
  return page.evaluate(() => performance.measure("loading", "given", "read").duration / 1000);
}

const browser = await startBrowser();

/**
 * @template Result
 * @param {(page: Page) => Promise<Result>} measure
 * @returns {Promise<Result>}
 */
async function inNewPage(measure) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const result = await measure(page);
  await page.close();
  return result;
}

const results = [];
for (let round = 0; round < Number(rounds); round++)
  results.push({ ...(await inNewPage(timeKymo)), peer: await inNewPage(timeSpeedscope) });
await browser.close();
console.log(JSON.stringify(results));
