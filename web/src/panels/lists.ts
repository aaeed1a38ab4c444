// The flat lists of a metric: by function, image, thread and process.
import { type Sum, callTree, sumByKey } from "../data/calls";
import { entryOf, sum } from "../data/memo";
import { type Thread, functionImage, functionName, profile } from "../data/payload";
import { chosenMetric, processKey, weightsBy } from "../data/selection";
import { type Column, amountColumn, table, textColumn } from "../widgets/table";
import { type Panel, functionColumns, metricHeadline, toThread } from "./panel";

function sumColumns(whole: number): Column<Sum>[] {
  const { unit } = chosenMetric();
  return [
    amountColumn("self", (row) => row.self, unit, whole, whole),
    amountColumn("total", (row) => row.total, unit, whole, whole),
  ];
}

export function functionTable(pageRows?: number): HTMLElement {
  const tree = callTree(weightsBy("stack"), "function");
  const columns = [...sumColumns(tree.total[0]), ...functionColumns((row: Sum) => row.key)];
  return table(sumByKey(tree), columns, { pageRows });
}

export const functionsPanel: Panel = {
  name: "functions",
  title: "Functions",
  draw: () => [metricHeadline("functions"), functionTable()],
};

export const imagesPanel: Panel = {
  name: "images",
  title: "Images",
  draw() {
    const tree = callTree(weightsBy("stack"), "image");
    const name = textColumn("image", ({ key }: Sum) => functionImage(key) || functionName(key));
    return [metricHeadline("images"), table(sumByKey(tree), [...sumColumns(tree.total[0]), name])];
  },
};

interface Owner {
  thread: Thread;
  total: number;
}

function ownerTable(byThread: boolean): HTMLElement {
  const weights = weightsBy("thread");
  const owners = new Map<string, Owner>();
  profile.threads.forEach((thread, index) => {
    const key = `${processKey(thread)} ${byThread ? thread.threadId : ""}`;
    if (!weights[index]) return;
    const owner = entryOf(owners, key, (): Owner => ({ thread, total: 0 }));
    owner.thread = thread;
    owner.total += weights[index];
  });
  const whole = sum(weights);
  const columns: Column<Owner>[] = [
    amountColumn("total", (row) => row.total, chosenMetric().unit, whole, whole),
    { name: "pid", value: (row) => row.thread.pid },
    ...(byThread ? [{ name: "tid", value: (row: Owner) => row.thread.tid }] : []),
    textColumn(
      byThread ? "thread" : "process",
      ({ thread }) => (byThread ? thread.name : thread.process),
      "",
      ({ thread }) => ({
        panel: "flame",
        ...(byThread ? toThread(thread) : { process: processKey(thread) }),
      }),
    ),
    textColumn("command", (row) => row.thread.command, "minor"),
  ];
  const rows = [...owners.values()];
  return table(
    rows.sort((left, right) => right.total - left.total),
    columns,
  );
}

export const threadsPanel: Panel = {
  name: "threads",
  title: "Threads",
  draw: () => [metricHeadline("threads"), ownerTable(true)],
};

export const processesPanel: Panel = {
  name: "processes",
  title: "Processes",
  draw: () => [metricHeadline("processes"), ownerTable(false)],
};
