// Links, the search, the history and the keyboard.
import assert from "node:assert/strict";
import { assertSameRows, pageTest, report, sum } from "./support.js";

pageTest("a click opens its own row and no other", "many", async (viewer) => {
  for (const panel of ["processes", "threads"]) {
    await viewer.go({ panel });
    await viewer.click('main a:text-is("sh")');
    await viewer.click("#panel-functions");
    assert.equal(sum(await viewer.rows(), "self"), 10e6);
    assertSameRows(await viewer.rows(), await viewer.reported(), ["function", "image", "total"]);
  }
  await viewer.go({ panel: "functions" });
  await viewer.click('tr:has(td:text-is("cc")) a:text-is("main")');
  assert.deepEqual(await viewer.column("total", "#callers"), [60e6]);
  assert.equal((await viewer.reported()).find(({ role }) => role === "focus").total, 60e6);
});

pageTest(
  "programs are roots, and long names keep their differences",
  "many",
  async (viewer, page) => {
    await viewer.go({ panel: "flame" });
    const roots = [];
    for (const share of [0.3, 0.75, 0.95]) roots.push((await viewer.hover("#flame", share, 28))[0]);
    assert.deepEqual(roots, ["cc", "ld", "sh"]);
    await viewer.go({ panel: "functions", search: "find" });
    const [first, second] = await page.locator("main td a").allTextContents();
    assert.ok(/find.*apple/.test(first) && /find.*pear/.test(second) && first.length <= 72, first);
  },
);

pageTest("a lock leads to its time, its waiters and its holder", "stuck", async (viewer, page) => {
  await viewer.go({ panel: "locks" });
  assert.equal(await page.locator("main th").first().textContent(), "wait");
  await viewer.click('main a:text-is("ledger")');
  assert.equal((await viewer.hover("#flame", 0.5, 47))[0], "want");
  await page.selectOption("#stacks", "Holders");
  await viewer.press("Escape");
  assert.equal((await viewer.hover("#flame", 0.5, 47))[0], "hold");
  await viewer.click('#spans a:text-is("100ms")');
  const { panel, time, threads } = await viewer.state();
  assert.deepEqual([panel, time, threads], ["timeline", "100ms..900ms", "100"]);
  await viewer.go({ panel: "timeline" });
  await viewer.click('[aria-label^="Waits on locks"]');
  await viewer.click('main a:text-is("hold")');
  assert.deepEqual(await viewer.column("total", "#callers"), [800e6]);
});

pageTest("a zone leads to what its thread did meanwhile", "stuck", async (viewer) => {
  await viewer.go({ panel: "zones" });
  await viewer.click('main a:text-is("ask")');
  await viewer.click("#spans a:has-text('stacks')");
  assert.deepEqual((await viewer.hover("#flame", 0.5, 47)).slice(0, 2), [
    "want",
    "Total: 800 ms (100.0%)",
  ]);
});

pageTest("a zone has a histogram of its lengths", "events", async (viewer) => {
  await viewer.go({ panel: "zones" });
  await viewer.click('main a:text-is("frame")');
  assert.deepEqual(await viewer.column("from", "#histogram"), [2 ** 24]);
  assert.deepEqual(await viewer.column("count", "#histogram"), [4]);
});

pageTest(
  "a build's page leads with findings, and charts its processes",
  "build",
  async (viewer, page) => {
    assert.match(await viewer.text("main section h2"), /^Findings/);
    await viewer.go({ panel: "timeline" });
    assert.ok((await page.locator('[aria-label^="The critical path"]').count()) >= 2);
    assert.deepEqual((await viewer.hover('[aria-label="Processes"]', 0.5, 25)).slice(0, 2), [
      "sleep",
      "sleep 0.4",
    ]);
  },
);

pageTest("a pause is marked, and empty metrics are not offered", "stuck", async (viewer, page) => {
  const [mark, all] = await Promise.all(
    [".paused", ".brush"].map((one) => page.locator(one).boundingBox()),
  );
  assert.ok(Math.abs((mark.x - all.x) / all.width - 0.92) < 0.01);
  await viewer.go({ panel: "timeline", threads: "100", search: "no such thread" });
  assert.equal(await page.locator(".track input:checked").count(), 1);
  await page.fill("#time", "2.5e2ms..1min");
  await viewer.press("Enter", "Escape");
  assert.equal((await viewer.state()).time, "250ms..60s");
});

pageTest("only metrics with data are offered", "waits", async (viewer, page) => {
  const offered = await page.locator("#metric option").allTextContents();
  for (const name of ["cpu", "lock_wait", "io_errors", "mmap_bytes", "gc_pause", "omp_wait"])
    assert.equal(
      offered.includes(name),
      report(`kymo report waits.kymo --metric ${name}`).length > 0,
      name,
    );
});

pageTest("every panel has the warnings", "busy", async (viewer) => {
  for (const panel of await viewer.panels()) {
    await viewer.go({ panel });
    assert.match(await viewer.text("main"), /these are estimates/, panel);
  }
});

pageTest("a search stays in its panel, and Escape ends it", "made", async (viewer, page) => {
  await viewer.go({ panel: "functions", search: "f11" });
  await viewer.click("main td a");
  assert.equal(await page.inputValue("#search"), "");
  assert.ok((await viewer.rows("#callers")).length > 5);
  await viewer.back();
  await viewer.press("/", "Escape");
  assert.ok((await viewer.rows()).length > 5);
  assert.equal((await viewer.state()).search, undefined);
});

pageTest(
  "Back restores searches, zooms and scrolling, but not the theme",
  "many",
  async (viewer, page) => {
    await viewer.go({ panel: "functions" });
    for (const word of ["main", "step"]) {
      await page.focus("#search");
      await viewer.press("Control+a");
      await page.keyboard.type(word);
    }
    await viewer.click("#theme");
    await page.$eval("main", (main) => (main.scrollTop = 400));
    await page.$eval("main tr:last-child a", (link) => link.click());
    await viewer.back();
    assert.equal(await page.$eval("main", (main) => main.scrollTop), 400);
    await viewer.back();
    assert.equal(await page.inputValue("#search"), "main");
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    await viewer.go({ panel: "timeline" });
    await page.focus("#timeline");
    await viewer.press("+");
    const { window: first } = await viewer.state();
    await viewer.press("+");
    await viewer.back();
    assert.equal((await viewer.state()).window, first);
  },
);

pageTest("the keyboard reaches every row and box", "many", async (viewer, page) => {
  await viewer.go({ panel: "processes" });
  await viewer.press("ArrowDown", "ArrowDown");
  assert.equal(await page.$eval("tr:focus a", (link) => link.textContent), "ld");
  await viewer.press("Enter");
  await viewer.press("ArrowDown", "ArrowDown", "ArrowRight");
  assert.match(await viewer.text("#status"), /^tiny /);
  await viewer.go({ panel: "tree" });
  const count = (await viewer.rows()).length;
  await viewer.press("ArrowDown", "ArrowLeft");
  assert.equal((await viewer.rows()).length, count - 2);
  await viewer.press("End", "Enter");
  assert.equal((await viewer.state()).function, "main@sh");
});

pageTest("a function that is gone opens on the side that has it", "change", async (viewer) => {
  await viewer.go({ panel: "diff" });
  await viewer.click('main a:text-is("gone")');
  assert.match(await viewer.text("#callers"), /main/);
});

pageTest("callers in an empty range print a command that works", "change", async (viewer) => {
  await viewer.go({ panel: "butterfly", time: "900s..901s" });
  assert.deepEqual(report(await viewer.text(".headline code")), []);
});
