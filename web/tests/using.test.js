// The page as a person uses it, on recordings of real programs.
import assert from "node:assert/strict";
import { settle } from "../tools/browser.js";
import { assertSameRows, pageTest, report, sum } from "./support.js";

const FUNCTION_COLUMNS = ["function", "image", "self", "total"];

/** Returns the x and y of a function's box in the flame graph of cpu_split. */
function boxOf(name) {
  const rows = report("kymo report split.kymo --view tree");
  const index = rows.findIndex((row) => row.function === name);
  const left = sum(
    rows.slice(0, index).filter((row) => row.depth === rows[index].depth),
    "total",
  );
  const whole = sum(rows, "self");
  return {
    share: (left + rows[index].total / 2) / whole,
    y: 19 * (rows[index].depth + 1) + 9,
    part: rows[index].total / whole,
  };
}

pageTest("a click zooms the flame graph, and Back undoes it", "split", async (viewer, page) => {
  await viewer.click("nav >> text=Flame graph");
  const { share, y, part } = boxOf("burn_30");
  const [name, total] = await viewer.hover("#flame", share, y);
  assert.equal(name, "burn_30");
  assert.ok(Math.abs(parseFloat(/\((.*)%/.exec(total)[1]) - 100 * part) <= 0.05, total);
  assert.equal((await viewer.hover("#flame", 0.02, y))[0], "burn_60");
  const { width } = await page.locator("#flame").boundingBox();
  await viewer.click("#flame", { position: { x: share * width, y } });
  for (const edge of [0.02, 0.98])
    assert.equal((await viewer.hover("#flame", edge, y))[0], "burn_30");
  await page.reload();
  await settle(page);
  assert.match(await viewer.text("#status"), /^burn_30 /);
  await page.goBack();
  await settle(page);
  assert.equal((await viewer.hover("#flame", 0.02, y))[0], "burn_60");
});

pageTest("a search sums its matches, and filters tables", "split", async (viewer, page) => {
  const rows = report("kymo report split.kymo");
  const burners = rows.filter((row) => row.function.startsWith("burn_"));
  await viewer.go({ panel: "flame" });
  await viewer.press("/");
  await page.keyboard.type("BURN_");
  const shown = parseFloat(/\((.*)%/.exec(await viewer.text("#found"))[1]);
  assert.ok(Math.abs(shown - (100 * sum(burners, "total")) / sum(rows, "self")) <= 0.05);
  await viewer.click("nav >> text=Functions");
  await page.fill("#search", "burn_");
  assertSameRows(await viewer.rows(), burners, FUNCTION_COLUMNS);
  await viewer.click("#sort-function");
  const names = async () => (await viewer.rows()).map((row) => row.function);
  assert.deepEqual(await names(), ["burn_10", "burn_30", "burn_60"]);
  await viewer.click("#sort-total");
  assert.deepEqual(await names(), ["burn_60", "burn_30", "burn_10"]);
});

pageTest("the drill-down goes from the run to an instruction", "split", async (viewer) => {
  await viewer.click("nav >> text=Drill-down");
  const all = report("kymo report split.kymo --view drill");
  const images = all.filter((row) => row.level === "image");
  if (images.length)
    assertSameRows(await viewer.rows("#items"), images, ["image", "self"], ["name", "self"]);
  for (let rows; !("instruction" in (rows = await viewer.rows("#items"))[0]);) {
    const expected = (await viewer.reported()).filter((row) => !row.depth);
    if (rows.length > 1)
      assertSameRows(
        rows,
        expected,
        [expected[0].level, "self", "of_parent"],
        ["name", "self", "of_parent"],
      );
    // Whether it has more time than its callers depends on the processor.
    const hasMix = rows.some((row) => row.function === "mix");
    await viewer.click(hasMix ? '#items a:text-is("mix")' : "#items a");
  }
  const instructions = await viewer.rows("#items");
  assertSameRows(instructions, await viewer.reported(), ["instruction", "self"], ["name", "self"]);
  const hottest = instructions.reduce((best, row) => (row.self > best.self ? row : best));
  await viewer.click(`#items a:text-is("${hottest.instruction.replace(/ +/g, " ")}")`);
  const levels = await viewer.page.locator(".trail small").allTextContents();
  assert.deepEqual(levels, ["run", "image", "unit", "file", "function", "line", "instruction"]);
  const chosen = (await viewer.rows("#instructions")).find(
    (row) => row.address === parseInt(hottest.instruction),
  );
  assert.equal(chosen.self, hottest.self);
  assert.ok(hottest.instruction.endsWith(await viewer.text("#instructions .chosen .code")));
  const source = report("kymo report split.kymo --view source --function mix").filter(
    (row) => row.total,
  );
  const lines = (await viewer.rows("#source")).filter((row) => row.total);
  assertSameRows(lines, source, ["line", "self", "total", "text"]);
  await viewer.press("Backspace", "Backspace");
  assert.equal(await viewer.text(".trail [aria-current]"), "mix");
});

pageTest("gathering and stretching change the drill-down's rows", "made", async (viewer, page) => {
  await viewer.go({ panel: "drill", at: "/nowhere/app\n[unknown]\n[unknown]" });
  await page.selectOption("#gather", "10");
  const expected = report("kymo report made.kymo --at app --gather 10 --depth 1");
  assert.match(expected.at(-1).name, /others/);
  assertSameRows(await viewer.rows("#items"), expected, ["function", "self"], ["name", "self"]);
  const longest = () =>
    page.$$eval("#items .bar i", (bars) =>
      Math.max(...bars.map((bar) => parseFloat(bar.style.width))),
    );
  assert.ok((await longest()) < 100);
  await viewer.click("#stretch");
  assert.equal(await longest(), 100);
});

pageTest("every metric's functions are the report's", "waits", async (viewer, page) => {
  await viewer.click("nav >> text=Functions");
  const metrics = await page.locator("#metric option").allTextContents();
  for (const name of ["cpu", "wall", "peak_bytes", "lock_blame", "read_bytes"])
    assert.ok(metrics.includes(name));
  for (const metric of metrics) {
    await page.selectOption("#metric", metric);
    const expected = report(`kymo report waits.kymo --metric ${metric}`);
    if (expected.length) assertSameRows(await viewer.rows(), expected, FUNCTION_COLUMNS);
    else assert.deepEqual(await viewer.rows(), []);
  }
});

pageTest("a range that is dragged out filters the other panels", "waits", async (viewer) => {
  await viewer.go({ panel: "timeline", metric: "wall" });
  assert.equal((await viewer.hover('[aria-label^="Waits on locks"]', 0.3))[0], "ledger_lock");
  await viewer.drag("#timeline .ruler", 0.2, 0.999);
  const { time } = await viewer.state();
  await viewer.click("nav >> text=Functions");
  const expected = report(`kymo report waits.kymo --metric wall --time ${time}`);
  assert.ok(sum(expected, "self") < sum(report("kymo report waits.kymo --metric wall"), "self"));
  assertSameRows(await viewer.rows(), expected, FUNCTION_COLUMNS);
  await viewer.click("nav >> text=Locks");
  assertSameRows(
    await viewer.rows(),
    report(`kymo report waits.kymo --view locks --time ${time}`),
    ["lock", "wait", "holder"],
  );
  await viewer.click("nav >> text=I/O");
  await viewer.click("#clear");
  assertSameRows(await viewer.rows(), report("kymo report waits.kymo --view io"), [
    "file",
    "time",
    "calls",
  ]);
});

pageTest("ticking a thread filters the other panels", "waits", async (viewer) => {
  await viewer.go({ panel: "timeline", metric: "wait" });
  const holder = report("kymo report waits.kymo --view states").find(
    (row) => row.tid && row.tid !== row.pid,
  );
  await viewer.click(`.track:has(small:text-is("${holder.tid}")) input`);
  const { threads } = await viewer.state();
  await viewer.click("nav >> text=Functions");
  const rows = await viewer.rows();
  assertSameRows(
    rows,
    report(`kymo report waits.kymo --metric wait --thread ${threads}`),
    FUNCTION_COLUMNS,
  );
  assert.ok(
    rows.some((row) => row.function === "hold_lock") &&
      !rows.some((row) => row.function === "main"),
  );
});

pageTest("a recording has panels only for the data that it has", "split", async (viewer) => {
  const panels = await viewer.panels();
  assert.ok(panels.includes("states"));
  for (const name of ["heap", "locks", "io", "gc", "events", "difference"])
    assert.ok(!panels.includes(name), name);
});

pageTest(
  "the keyboard reaches the panels, boxes, range and theme",
  "split",
  async (viewer, page) => {
    await viewer.press("]", "ArrowDown", "ArrowDown", "Enter");
    const second = report("kymo report split.kymo --view tree")[1].function;
    assert.ok((await viewer.text("#status")).startsWith(`${second} `));
    await viewer.press("Shift+Enter");
    assert.equal((await viewer.state()).function, second);
    await viewer.press("r");
    await page.keyboard.type("soon");
    await viewer.press("Enter");
    assert.match(await page.$eval("#time", (box) => box.validationMessage), /such as/);
    await page.fill("#time", " 0.01 .. 50MS");
    await viewer.press("Enter", "Escape");
    assert.equal((await viewer.state()).time, "10ms..50ms");
    const background = () => page.evaluate(() => window.getComputedStyle(document.body).background);
    const light = await background();
    await viewer.press("x", "t");
    assert.equal((await viewer.state()).time, undefined);
    assert.notEqual(await background(), light);
    await viewer.go({ panel: "timeline" });
    await viewer.press("+", "ArrowRight", "Enter");
    const { time, window: shown } = await viewer.state();
    assert.ok(time && time === shown);
    await viewer.press("?");
    assert.ok(await page.isVisible("dialog"));
  },
);

pageTest("a program's zones, marks, counters and events appear", "events", async (viewer) => {
  await viewer.go({ panel: "timeline" });
  assert.equal((await viewer.hover('[aria-label="About kymo_zones"]', 0.35, 8))[0], "frame");
  assert.equal((await viewer.hover('[aria-label="About kymo_zones"]', 0.35, 25))[0], "paint");
  assert.equal((await viewer.hover('[aria-label="About kymo_marks"]', 0.5))[0], "warm");
  assert.equal((await viewer.hover('[aria-label="About step"]', 0.35))[0], "step");
  assert.equal((await viewer.hover('[aria-label="queue over time"]', 0.7))[0], "queue: 7");
});
