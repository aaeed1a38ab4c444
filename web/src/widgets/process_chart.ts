// The run's processes as bars, each in the first row that is free when it begins.
import { type Thread, profile } from "../data/payload";
import { type Range, isShown } from "../data/selection";
import { formatAmount, formatTime } from "../data/units";
import { INK, addTooltip, canvas, fitText, tint } from "./canvas";
import { caption, lane, onTap, timeAt } from "./time_axis";

const ROW_HEIGHT = 17;
const MOST_ROWS = 32;
const LEAST_LABEL_WIDTH = 30;

function packRows(processes: Thread[]): Thread[][] {
  const rows: Thread[][] = [];
  for (const process of processes) {
    const free = rows.find((row) => row[row.length - 1].end <= process.start);
    if (free) free.push(process);
    else if (rows.length < MOST_ROWS) rows.push([process]);
  }
  return rows;
}

/** Returns nothing for a run of one process. */
export function processChart(view: Range): HTMLElement | false {
  const leaders = profile.threads.filter(
    (one) => one.tid && one.tid === one.pid && isShown(one.recording),
  );
  if (new Set(leaders.map(({ pid }) => pid)).size < 2 || profile.recordings.length > 1)
    return false;
  const programs = [...new Set(leaders.map(({ process }) => process))];
  const rows = packRows(
    leaders
      .filter(({ start, end }) => start < view.end && end > view.start)
      .sort((left, right) => left.start - right.start),
  );
  const style = `height:${Math.max(rows.length, 1) * ROW_HEIGHT}px`;
  const chart = canvas({ style, role: "img", "aria-label": "Processes" }, (pen, width) => {
    const xOf = (time: number): number =>
      Math.max(0, Math.min(((time - view.start) * width) / (view.end - view.start), width));
    rows.forEach((row, level) => {
      for (const { start, end, process, command } of row) {
        const [left, size] = [xOf(start), xOf(end) - xOf(start)];
        pen.fillStyle = tint(programs.indexOf(process));
        pen.fillRect(left, level * ROW_HEIGHT, Math.max(size - 1, 1), ROW_HEIGHT - 1);
        pen.fillStyle = INK;
        if (size > LEAST_LABEL_WIDTH)
          fitText(pen, command, left + 4, (level + 0.5) * ROW_HEIGHT, size - 7);
      }
    });
  });
  const processAt = (x: number, y: number): Thread | undefined => {
    const [from, to] = [x - 2, x + 2].map((edge) => timeAt(view, edge / chart.clientWidth));
    return rows.at(y / ROW_HEIGHT)?.findLast(({ start, end }) => start <= to && end >= from);
  };
  onTap(chart, (x, y) => {
    const process = processAt(x, y);
    return process && { process: String(process.pid), threads: "" };
  });
  addTooltip(chart, (x, y) => {
    const one = processAt(x, y);
    if (!one) return [];
    return [
      one.process,
      one.command,
      `${formatAmount(one.end - one.start, "ns")}, at ${formatTime(one.start)}`,
    ];
  });
  return lane("spans", caption("processes"), chart);
}
