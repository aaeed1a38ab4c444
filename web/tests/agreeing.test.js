// Under any selection, each panel has the rows and figures that its own command prints.
import assert from "node:assert/strict";
import { assertSameRows, pageTest, report, seeded, sum } from "./support.js";

const ROUNDS = Number(process.env.KYMO_PAGE_ROUNDS ?? 1);
const PICTURES = ["", "flame", "difference", "timeline", "drill", "tree", "callers", "butterfly"];
/** Exact counts have no times or threads. */
const COUNTS = ["feedback", "advice"];
/** The page has these rows for the whole run alone. */
const UNSUMMED = ["peak", "over_time", "unknown_frees"];

async function assertAgrees(viewer, what) {
  const shown = await viewer.rows(
    await viewer.page.evaluate(() => (document.querySelector("#selected") ? "#selected" : "main")),
  );
  const command = await viewer.text(".headline code");
  const isSelected = await viewer.page.evaluate(() => document.querySelector("#selected") !== null);
  const expected = report(command).filter((row) => !(isSelected && UNSUMMED.includes(row.section)));
  const columns = Object.keys(shown[0] ?? {});
  const plain = (value) => (typeof value === "string" ? value : Number(value ?? 0));
  const lines = (rows) =>
    rows.map((row) => columns.map((name) => plain(row[name])).join("|")).sort();
  assert.deepEqual(lines(shown), lines(expected), `${what}: ${command}`);
  return shown.length;
}

async function groupingsOf(viewer, panel) {
  await viewer.go({ panel });
  const options = await viewer.page.locator("#by option").allTextContents();
  return options.length ? options : [""];
}

for (const [seed, name] of ["spans", "bounded", "tour", "waits", "openmp", "many"].entries())
  pageTest(`every table of ${name} agrees with its command`, name, async (viewer, page) => {
    const random = seeded(seed + 7);
    const metrics = await page.locator("#metric option").allTextContents();
    await viewer.go({ panel: "timeline" });
    const tids = await page.locator(".track small").allTextContents();
    const timeline = report(`kymo report ${name.replace("bounded", "spans")}.kymo --view timeline`);
    const lengthUs = Math.ceil(timeline.at(-1).time / 1000) + 1;
    assert.ok(lengthUs > 1000 && tids.length > 0);
    let rowCount = 0;
    for (const panel of (await viewer.panels()).filter(
      (one) => ![...PICTURES, ...COUNTS].includes(one),
    ))
      for (const by of await groupingsOf(viewer, panel))
        for (let round = 0; round < 2 * ROUNDS; round++) {
          const start = 1000 * random(lengthUs) + random(1000);
          const state = {
            time: round % 4 === 3 ? "" : `${start}ns..${start + 1 + 1000 * random(lengthUs)}ns`,
            threads: round % 2 ? [0, 1].map(() => tids[random(tids.length)]).join() : "",
            metric: metrics[random(metrics.length)],
            side: ["", "old"][random(2)],
          };
          await viewer.go({ ...state, panel, by });
          rowCount += await assertAgrees(viewer, JSON.stringify(state));
        }
    assert.ok(rowCount > 0);
  });

pageTest("a heap too large to list agrees too, and keeps its peak", "storm", async (viewer) => {
  const slices = report("kymo report storm.kymo --view timeline --metric alloc_count");
  const busy = slices.filter((slice) => slice.total > 0);
  const [start, end] = [0.3, 0.6].map((part) => busy[Math.floor(part * busy.length)].time);
  await viewer.go({ panel: "heap", time: `${start + 333}ns..${end}ns` });
  assert.ok((await assertAgrees(viewer, "heap")) > 3);
  const [peak] = report("kymo report storm.kymo --view heap").filter(
    (row) => row.section === "peak",
  );
  assert.equal((await viewer.rows("#whole-run"))[0].bytes, peak.bytes);
});

pageTest("a pipeline keeps its rates, marked as those of the whole run", "tour", async (viewer) => {
  await viewer.go({ panel: "pipeline", time: "1ms..2ms" });
  assert.match(await viewer.text(".whole-run"), /for the whole run.* --time 1ms\.\.2ms/);
  assert.ok(sum(await viewer.rows(), "rate") > 0);
});

pageTest("events past the first 5,000 are there", "busy", async (viewer) => {
  await viewer.go({ panel: "events", time: "100ms..101ms" });
  assert.equal(await assertAgrees(viewer, "events"), 100);
});

pageTest("a drag inside a long wait finds the wait", "stuck", async (viewer) => {
  await viewer.drag("#overview .ruler", 0.3, 0.5);
  for (const [panel, column] of Object.entries({ locks: "wait", waits: "total", states: "wall" })) {
    await viewer.click(`#panel-${panel}`);
    const [time, ...others] = await viewer.column(column);
    assert.ok(Math.abs(time - 200e6) < 5e6 && !others.length, panel);
  }
});

pageTest("a template's source has only one instance's time", "template", async (viewer) => {
  await viewer.go({ panel: "functions" });
  await viewer.click("main a:has-text('filter<unsigned long>')");
  const command = (await viewer.text(".headline code")).replace("butterfly", "source");
  const [shown, expected] = [await viewer.rows("#source"), report(command)];
  const withWeight = (rows) => rows.filter((row) => row.total);
  assertSameRows(withWeight(shown), withWeight(expected), ["line", "self", "total"]);
});

pageTest("two merged files are the two sides", "merged", async (viewer, page) => {
  assert.match(await viewer.text("#summary h2"), /from 100 ms to 127 ms \(\+27\.0%/);
  await viewer.go({ panel: "difference", search: "work" });
  assert.match(await viewer.text(".headline h2"), /Old: 100 ms, New: 127 ms, .*\+27\.0%/);
  assert.match(await viewer.text("#found"), /Old: 100 ms, New: 127 ms/);
  await viewer.go({ panel: "butterfly", function: "work" });
  assert.deepEqual(await viewer.column("total", "#callers"), [381e6]);
  await page.selectOption("#side", "old");
  assert.deepEqual(await viewer.column("total", "#callers"), [300e6]);
  await viewer.go({ panel: "diff" });
  await page.selectOption("#old", "1");
  assert.deepEqual(await viewer.column("new"), [100e6, 100e6]);
  await assertAgrees(viewer, "swapped");
});

pageTest("Changes follows the metric, and has the warnings of diff", "bounded", async (viewer) => {
  await viewer.go({ panel: "diff", metric: "lock_wait" });
  assert.match(await viewer.text(".headline h2"), /^Time spent waiting for locks/);
  assert.match(await viewer.text("main .warning"), /with one run a side/);
  await assertAgrees(viewer, "changes");
});
