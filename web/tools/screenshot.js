// Takes a picture of a page for each state that is given, as in "panel=flame&theme=dark".
// Usage: node screenshot.js PAGE.html STATE PICTURE.png [STATE PICTURE.png]...
import { pathToFileURL } from "node:url";
import { settle, startBrowser } from "./browser.js";

const [pagePath, ...wanted] = process.argv.slice(2);
const browser = await startBrowser();
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
for (let i = 0; i < wanted.length; i += 2) {
  await page.goto(`${pathToFileURL(pagePath)}#${wanted[i]}`);
  await settle(page);
  await page.screenshot({ path: wanted[i + 1] });
}
await browser.close();
