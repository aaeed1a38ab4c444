// Opens the pages that tests/scenarios/test_page.py wrote, and asks kymo for the right answers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { settle, startBrowser } from "../tools/browser.js";

const { KYMO, FOLDER } = process.env;
const browser = await startBrowser();
const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
after(() => browser.close());

/** Runs a command line that starts with "kymo", and returns its rows. */
export function report(command) {
  const script = `kymo() { "$KYMO" "$@"; }; ${command} --format json`;
  const options = { cwd: FOLDER, env: { KYMO }, maxBuffer: 1 << 28 };
  return JSON.parse(execFileSync("sh", ["-c", script], options)).rows;
}

/** Returns the events of a recording's export to Chrome. */
export function chromeTrace(path) {
  const text = execFileSync(KYMO, ["export", path, "--to", "chrome"], { cwd: FOLDER });
  return JSON.parse(text).traceEvents;
}

/** Park and Miller's generator. */
export function seeded(seed) {
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

export function sum(rows, column) {
  return rows.reduce((total, row) => total + row[column], 0);
}

/** Compares some columns of two tables, in any order of rows. */
export function assertSameRows(shown, expected, columns, expectedColumns = columns) {
  const lines = (rows, names) => rows.map((row) => names.map((name) => row[name]).join("|")).sort();
  assert.ok(expected.length > 0, "the report has no rows to compare with");
  assert.deepEqual(lines(shown, columns), lines(expected, expectedColumns));
}

class Viewer {
  constructor(page) {
    this.page = page;
  }

  async go(state) {
    await this.page.evaluate((hash) => (location.hash = hash), `${new URLSearchParams(state)}`);
    await settle(this.page);
  }

  async click(selector, options) {
    await this.page.locator(selector).first().click(options);
    await settle(this.page);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await settle(this.page);
    }
  }

  /** Drags from one share of an element's width to another. */
  async drag(selector, from, to) {
    const { x, y, width, height } = await this.page.locator(selector).first().boundingBox();
    await this.page.mouse.move(x + from * width, y + height / 2);
    await this.page.mouse.down();
    await this.page.mouse.move(x + to * width, y + height / 2, { steps: 2 });
    await this.page.mouse.up();
    await settle(this.page);
  }

  /** Returns the tooltip at a share of an element's width, and so many pixels down. */
  async hover(selector, share, down = 8) {
    const { x, y, width } = await this.page.locator(selector).first().boundingBox();
    // Firefox sends no event for a move to where the pointer is already.
    await this.page.mouse.move(x + share * width + 1, y + down);
    await this.page.mouse.move(x + share * width, y + down);
    return this.page.locator("#tooltip:not([hidden]) > *").allTextContents();
  }

  text(selector) {
    return this.page.locator(selector).first().textContent();
  }

  state() {
    return this.page.evaluate(() =>
      Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
    );
  }

  /** Returns every row of a table, with exact numbers. */
  rows(selector = "main") {
    return this.page.$eval(selector, (root) => {
      const table = root.matches(".rows") ? root : root.querySelector(".rows");
      const more = table?.querySelector("#more");
      while (more && !more.hidden) more.click();
      const value = ({ title, classList }) => (classList.contains("text") ? title : Number(title));
      return [...(table?.querySelectorAll("tbody tr:has(td)") ?? [])].map((row) =>
        Object.fromEntries([...row.cells].map((cell) => [cell.dataset.column, value(cell)])),
      );
    });
  }

  /** Returns what the command at the head of the panel prints. */
  async reported() {
    return report(await this.text(".headline code"));
  }

  /** The value of each row's cell in one column. */
  async column(name, selector = "main") {
    return (await this.rows(selector)).map((row) => row[name]);
  }

  async back() {
    await this.page.evaluate(
      () => new Promise((resolve) => (addEventListener("popstate", resolve), history.back())),
    );
    await settle(this.page);
  }

  async panels() {
    return this.page.$$eval("nav a", (links) => links.map(({ id }) => id.replace("panel-", "")));
  }
}

/** A test of one page. It fails at any console message, dialog, or request for another address. */
export function pageTest(title, name, check) {
  test(title, async () => {
    const page = await context.newPage();
    const address = `file://${FOLDER}/${name.includes(".") ? name : `${name}.html`}`;
    const problems = [];
    page.setDefaultTimeout(30_000);
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url() === address || problems.push(request.url()));
    try {
      await page.goto(address);
      if (address.endsWith(".html")) await settle(page);
      await check(new Viewer(page), page);
    } finally {
      await page.close();
      assert.deepEqual(problems, []);
    }
  });
}
