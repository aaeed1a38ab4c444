// The page's own sums against `kymo report`, and the page on odd and damaged recordings.
import assert from "node:assert/strict";
import { assertSameRows, chromeTrace, pageTest, report, seeded, sum } from "./support.js";

const COMPARED = {
  functions: ["function", "image", "self", "total"],
  images: ["image", "self", "total"],
  threads: ["tid", "thread", "total"],
};

pageTest("random selections give the report's figures", "made", async (viewer) => {
  const random = seeded(1);
  for (let round = 0; round < 4; round++) {
    const start = random(200_000);
    const state = {
      time: `${start}us..${start + 50_000 + random(200_000)}us`,
      threads: ["", "100", "101,102"][round % 3],
    };
    for (const [panel, columns] of Object.entries(COMPARED)) {
      await viewer.go({ ...state, panel });
      assertSameRows(await viewer.rows(), await viewer.reported(), columns);
    }
    await viewer.go({ ...state, panel: "butterfly", function: `f${random(6)}` });
    const wings = await viewer.reported();
    for (const role of ["caller", "callee"])
      assertSameRows(
        await viewer.rows(`#${role}s`),
        wings.filter((row) => row.role === role),
        ["function", "image", "total"],
      );
  }
});

for (const panel of ["tree", "callers"])
  pageTest(`the ${panel} panel, opened out, is the report's`, "made", async (viewer, page) => {
    await viewer.go({ panel, time: "0..15ms" });
    await page.evaluate(() => {
      for (let shut; (shut = document.querySelector('.twist[aria-expanded="false"]:not(.leaf)'));)
        shut.click();
    });
    assertSameRows(await viewer.rows(), await viewer.reported(), [
      "function",
      "image",
      "total",
      "self",
    ]);
  });

pageTest("a filter and a style on the command line hold in the page", "styled", async (viewer) => {
  await viewer.go({ panel: "functions", time: "100ms..250ms" });
  const rows = await viewer.rows();
  assert.ok(rows.some((row) => row.function === "[lib.so]"));
  assertSameRows(rows, await viewer.reported(), COMPARED.functions);
});

pageTest("two recordings have a differential flame graph", "change", async (viewer) => {
  await viewer.go({ panel: "difference" });
  assert.deepEqual(await viewer.hover("#flame", 0.2, 47), [
    "parse",
    "Old: 20.0 ms",
    "New: 60.0 ms",
    "Change: +40.0 ms (+200.0%)",
  ]);
  assert.deepEqual(await viewer.hover("#flame", 0.95, 47), [
    "gone",
    "Old: 20.0 ms",
    "New: 0",
    "Change: -20.0 ms (-100.0%)",
  ]);
  await viewer.click("#invert");
  assert.equal((await viewer.hover("#flame", 0.2, 28))[3], "Change: +40.0 ms (+200.0%)");
  await viewer.go({ panel: "diff" });
  assertSameRows(await viewer.rows(), await viewer.reported(), ["function", "old", "new"]);
});

pageTest("a thinned timeline says so, and its totals are exact", "storm", async (viewer) => {
  await viewer.go({ panel: "timeline" });
  assert.match(await viewer.text("main .note"), /heap_blocks is thinned .* Totals are exact/);
  for (const time of ["", "33.333ms..1s"]) {
    await viewer.go({ panel: "functions", metric: "alloc_bytes", time });
    assertSameRows(await viewer.rows(), await viewer.reported(), COMPARED.functions);
  }
});

const LANES = {
  omp_regions: "Each run of an",
  gc: "Pauses for garbage",
  lock_waits: "Waits on locks",
  io_calls: "Calls that work",
  zones: "The program's zones",
  transfers: "Frames and buffers",
  lookup: "One lookup",
};

pageTest("a lane has the name that Chrome's trace has at that time", "tour", async (viewer) => {
  const trace = chromeTrace("tour.kymo");
  for (const [table, doc] of Object.entries(LANES)) {
    // The trace and the page both begin with the main thread.
    const { name, ts, dur = 0 } = trace.find(({ cat }) => cat === table);
    const middle = Math.floor(ts + dur / 2);
    await viewer.go({ panel: "timeline", window: `${middle - 10}us..${middle + 10}us` });
    const lane = `[aria-label^="${doc}"]`;
    await viewer.page.locator(lane).first().scrollIntoViewIfNeeded();
    assert.equal((await viewer.hover(lane, 0.5))[0], name, table);
  }
});

pageTest("a stack of 20,000 frames is drawn", "deep", async (viewer, page) => {
  await viewer.go({ panel: "flame" });
  await page.$eval(".flame", (box) => (box.scrollTop = 19 * 19_990));
  const depth = await page.$eval(".flame", (box) => box.scrollTop / 19);
  assert.equal((await viewer.hover("#flame", 0.5, (20_001 - depth) * 19 + 9))[0], "bottom");
  await viewer.go({ panel: "functions" });
  assertSameRows(await viewer.rows(), await viewer.reported(), COMPARED.functions);
  for (const panel of ["tree", "callers", "butterfly"]) await viewer.go({ panel });
});

pageTest("hostile names stay text in every panel", "hostile", async (viewer, page) => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  for (const panel of await viewer.panels()) {
    await viewer.go({ panel });
    assert.equal(await page.locator("img").count(), 0);
    if (["", "functions", "tree", "timeline", "threads", "zones"].includes(panel))
      assert.ok((await viewer.text("main")).includes(markup), panel);
  }
  await viewer.go({ panel: "functions" });
  const names = (await viewer.rows()).map((row) => row.function);
  assert.ok(names.includes("\\x1b[31m\\x0a\ufffd\\u202e"), names.join());
  await viewer.click("main a:has-text('onerror')");
  assert.equal(sum(await viewer.rows("#callers"), "total"), 3e6);
  assert.ok((await page.title()).includes(markup));
});

pageTest("hostile names stay text in a picture", "hostile.svg", async (viewer, page) => {
  assert.equal(await page.locator("parsererror, img, script").count(), 0);
  assert.match(
    await viewer.text("g:has-text('onerror') title"),
    /^<\/script>.* \(3\.00 ms, 60\.0%\)$/,
  );
});

pageTest("an address that makes no sense shows the defaults", "made", async (viewer) => {
  const whole = sum(report("kymo report made.kymo"), "self");
  const nonsense = Object.fromEntries(
    "metric time threads window zoom open at gather sort by old theme"
      .split(" ")
      .map((key) => [key, "__proto__..-"]),
  );
  for (const panel of [...(await viewer.panels()), "constructor"])
    await viewer.go({ ...nonsense, panel });
  await viewer.go({ ...nonsense, panel: "functions" });
  assert.equal(sum(await viewer.rows(), "self"), whole);
});

pageTest("an empty recording says so", "empty", async (viewer) => {
  assert.match(await viewer.text("main"), /The recording is empty/);
  assert.deepEqual(await viewer.panels(), [""]);
});

pageTest("a recording that was cut short says so, and has its figures", "cut", async (viewer) => {
  assert.match(await viewer.text(".warning"), /cut short|incomplete|did not finish/);
  await viewer.go({ panel: "functions" });
  assertSameRows(await viewer.rows(), await viewer.reported(), COMPARED.functions);
});
