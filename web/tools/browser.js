// Starts the Chromium that $CHROMIUM names, or else the one on the PATH.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** @returns {Promise<import("playwright-core").Browser>} */
export function startBrowser() {
  const name = process.env.CHROMIUM ?? "chromium";
  const path = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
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
