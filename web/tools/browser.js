// Starts the Firefox that $FIREFOX names, the Chromium that $CHROMIUM names, or else that on the PATH.
import { execFileSync } from "node:child_process";
import playwright, { chromium } from "playwright-core";

/** @returns {Promise<import("playwright-core").Browser>} */
export function startBrowser() {
  const name = process.env.FIREFOX ?? process.env.CHROMIUM ?? "chromium";
  const path = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
  // Playwright's usual driver needs a patched Firefox. This one speaks WebDriver BiDi.
  if (process.env.FIREFOX)
    return /** @type {typeof chromium} */ (Reflect.get(playwright, "_bidiFirefox")).launch({
      executablePath: path,
    });
  return chromium.launch({ executablePath: path, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Waits until the page has its data, and has painted whatever was last asked of it.
 * @param {import("playwright-core").Page} page
 * @returns {Promise<void>}
 */
export async function settle(page) {
  await page.evaluate(async () => {
    for (let frames = 0; frames < 2; frames += Number(document.querySelector("nav") !== null))
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  });
}
