// Reads an exported file with its viewer's own code, and prints what that finds, as JSON.
// Usage: node read_export.js chrome|speedscope FILE
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import vm from "node:vm";

/** Each thread's name, and its slices' lengths and own lengths by name, in nanoseconds. */
async function readChrome(text) {
  // It installs what the engine needs of a browser.
  await import("@paulirish/trace_engine/analyze-trace.mjs");
  const { TraceModel } = await import("@paulirish/trace_engine/models/trace/trace.js");
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(text).traceEvents);
  const { processes, entryToNode } = model.parsedTrace().data.Renderer;
  const threads = [...processes.values()].flatMap((each) => [...each.threads.values()]);
  return threads.map((thread) => ({
    name: thread.name,
    slices: thread.entries.map((entry) => ({
      name: entry.name,
      length: Math.round((entry.dur ?? 0) * 1000),
      self: Math.round((entryToNode.get(entry)?.selfTime ?? -1) * 1000),
    })),
  }));
}

/** The package has only the whole application, so this runs its importers and not its page. */
function loadSpeedscopeImporters() {
  const require = createRequire(import.meta.url);
  const page = require.resolve("speedscope/dist/release/index.html");
  const script = /src="([^"]+)"/.exec(readFileSync(page, "utf8"))[1];
  const code = readFileSync(join(dirname(page), script), "utf8");
  const module = /\((\w+),\{importFromFileSystemDirectoryEntry:/.exec(code)[1];
  const start = new RegExp(`\\((\\w+)\\(\\),${module}\\)`).exec(code);
  const anything = new Proxy(function () {}, {
    get: (_, key) => (key === Symbol.toPrimitive ? () => "" : key === "then" ? null : anything),
    apply: () => anything,
    construct: () => anything,
  });
  const { TextDecoder, TextEncoder } = globalThis;
  const context = { TextDecoder, TextEncoder };
  for (const name of [
    "window",
    "self",
    "document",
    "navigator",
    "console",
    "location",
    "setTimeout",
  ]) {
    context[name] = anything;
  }
  const cut = code.lastIndexOf(";", start.index) + 1;
  return vm.runInNewContext(`${code.slice(0, cut)}return ${start[0]}})()`, context);
}

async function readSpeedscope(text) {
  const group = await loadSpeedscopeImporters().importProfileGroupFromText("file.json", text);
  return group.profiles.map((profile) => {
    const functions = [];
    profile.forEachFrame((frame) =>
      functions.push([frame.name, frame.getSelfWeight(), frame.getTotalWeight()]),
    );
    return { name: profile.getName(), unit: profile.getWeightUnit(), functions };
  });
}

const [format, path] = process.argv.slice(2);
const read = { chrome: readChrome, speedscope: readSpeedscope }[format];
console.log(JSON.stringify(await read(readFileSync(path, "utf8"))));
