// Draws a tree as boxes from the top down. Only the boxes that are wide enough to see are laid out,
// and only the rows in view are painted, so neither the size nor the depth of the tree matters.
import type { Branch } from "../data/branches";
import { sum } from "../data/memo";
import { go, state } from "../state";
import { INK, addTooltip, canvas, fitText, repaint, themeColour } from "./canvas";
import { element } from "./dom";

const ROW_HEIGHT = 19;
const LEAST_PIXELS = 0.7;

export interface Box {
  branch: Branch;
  parent: Box | null;
  depth: number;
  /** As shares of the width. */
  left: number;
  width: number;
}

export interface FlameStyle {
  label: (branch: Branch) => string;
  /** Null draws it faint. */
  colour: (branch: Branch) => string | null;
  describe: (box: Box) => string[];
  open: (branch: Branch) => void;
}

function pathOf(box: Box): string {
  const path = [];
  for (let at = box; at.parent; at = at.parent) path.push(at.branch.fn);
  return path.reverse().join(".");
}

/** Follows the address as far as the tree goes. */
function zoomedBox(top: Branch): Box {
  let box: Box = { branch: top, parent: null, depth: 0, left: 0, width: 1 };
  for (const fn of state.zoom.split(".")) {
    const branch = box.branch.children().find((child) => String(child.fn) === fn);
    if (!branch) break;
    box = { ...box, branch, parent: box, depth: box.depth + 1 };
  }
  return box;
}

/** Returns the boxes of each row, from the left. */
function layOut(zoomed: Box, leastWidth: number): Box[][] {
  const rows: Box[][] = [];
  for (let box: Box | null = zoomed; box; box = box.parent) rows.push([box]);
  rows.reverse();
  for (let depth = rows.length; depth === rows.length; depth++) {
    const row: Box[] = [];
    for (const parent of rows[depth - 1]) {
      let { left } = parent;
      for (const branch of parent.branch.children()) {
        const width = branch.total / zoomed.branch.total;
        if (width < leastWidth) break;
        row.push({ branch, parent, depth, left, width });
        left += width;
      }
    }
    if (row.length) rows.push(row);
  }
  return rows;
}

/** Gives a box for any child, even one that is too thin to be laid out. */
function childBox(parent: Box, index: number): Box | undefined {
  const children = parent.branch.children();
  if (index < 0 || index >= children.length) return undefined;
  const scale = parent.width / parent.branch.total;
  const left = parent.left + scale * sum(children.slice(0, index).map(({ total }) => total));
  const branch = children[index];
  return { branch, parent, depth: parent.depth + 1, left, width: scale * branch.total };
}

/** The rows down to the zoomed box have only the boxes on the way to it. */
function neighbour(rows: Box[][], zoomed: Box, box: Box, key: string): Box | null | undefined {
  if (key === "ArrowUp") return box.parent;
  if (key === "ArrowDown")
    return box.depth < zoomed.depth ? rows[box.depth + 1][0] : childBox(box, 0);
  if (box.depth <= zoomed.depth || !box.parent) return null;
  const isLeft = key === "ArrowLeft";
  const index = box.parent.branch.children().indexOf(box.branch);
  const cousins = (rows.at(box.depth) ?? []).filter(
    ({ parent }) => parent?.branch !== box.parent?.branch,
  );
  return (
    childBox(box.parent, index + (isLeft ? -1 : 1)) ??
    (isLeft
      ? cousins.findLast(({ left }) => left < box.left)
      : cousins.find(({ left }) => left > box.left))
  );
}

/** Dark within light, so that it shows on any box and in either theme. */
function drawCursor(pen: CanvasRenderingContext2D, box: Box, width: number): void {
  const room = Math.max(6, box.width * width);
  const x = Math.min(box.left * width, width - room);
  pen.globalAlpha = 1;
  for (const [colour, lineWidth] of [
    ["#fff", 4],
    [INK, 2],
  ] as const) {
    pen.strokeStyle = colour;
    pen.lineWidth = lineWidth;
    pen.strokeRect(x + 2, box.depth * ROW_HEIGHT + 2, room - 4, ROW_HEIGHT - 5);
  }
}

export function flameGraph(top: Branch, style: FlameStyle): HTMLElement[] {
  const zoomed = zoomedBox(top);
  const rows = layOut(zoomed, LEAST_PIXELS / innerWidth);
  let cursor = zoomed;

  const paint = (pen: CanvasRenderingContext2D, width: number, height: number): void => {
    const [faintBox, faintText] = [themeColour("rule"), themeColour("faint")];
    const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
    pen.translate(0, -scroller.scrollTop);
    for (const box of rows.slice(first, first + height / ROW_HEIGHT + 2).flat()) {
      const [x, y, room] = [box.left * width, box.depth * ROW_HEIGHT, box.width * width];
      const colour = style.colour(box.branch);
      pen.globalAlpha = box.depth < zoomed.depth ? 0.7 : 1;
      pen.fillStyle = colour ?? faintBox;
      pen.fillRect(x, y, room - Math.min(1, room / 3), ROW_HEIGHT - 1);
      if (room < 24) continue;
      pen.fillStyle = colour ? INK : faintText;
      fitText(pen, style.label(box.branch), x + 4, y + ROW_HEIGHT / 2, room - 7);
    }
    if (picture.matches(cursor === zoomed ? ":focus-visible" : ":focus"))
      drawCursor(pen, cursor, width);
  };
  const picture = canvas(
    { id: "flame", tabindex: 0, role: "application", "aria-label": "Flame graph" },
    paint,
  );
  const sheet = element(
    "div",
    { style: `min-height:100%;height:${rows.length * ROW_HEIGHT}px` },
    picture,
  );
  const scroller = element("div", { class: "flame", tabindex: -1 }, sheet);
  const status = element(
    "p",
    { id: "status", "aria-live": "polite" },
    style.describe(cursor).join(" · "),
  );
  const redraw = (): void => {
    repaint(picture);
  };
  const moveTo = (box: Box): void => {
    cursor = box;
    status.textContent = style.describe(box).join(" · ");
    const y = box.depth * ROW_HEIGHT;
    sheet.style.height = `${Math.max(rows.length, box.depth + 1) * ROW_HEIGHT}px`;
    scroller.scrollTop = Math.min(
      y,
      Math.max(scroller.scrollTop, y + 2 * ROW_HEIGHT - scroller.clientHeight),
    );
    redraw();
  };
  const boxAt = (x: number, y: number): Box | undefined => {
    const share = x / picture.clientWidth;
    const row = rows.at(Math.max(0, (y + scroller.scrollTop) / ROW_HEIGHT));
    return row?.find((box) => box.left <= share && share < box.left + box.width);
  };

  scroller.onscroll = picture.onfocus = picture.onblur = redraw;
  if (zoomed.depth > 8)
    requestAnimationFrame(() => (scroller.scrollTop = (zoomed.depth - 8) * ROW_HEIGHT));
  addTooltip(picture, (x, y) => {
    const box = boxAt(x, y);
    picture.style.cursor = box ? "pointer" : "";
    return box ? style.describe(box) : [];
  });
  picture.onclick = (event): void => {
    const box = boxAt(event.offsetX, event.offsetY);
    if (box && event.shiftKey) style.open(box.branch);
    else if (box && box !== zoomed) go({ zoom: pathOf(box) });
  };
  picture.onkeydown = (event): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key.startsWith("Arrow")) moveTo(neighbour(rows, zoomed, cursor, event.key) ?? cursor);
    else if (event.key === "Enter" && event.shiftKey) style.open(cursor.branch);
    else if (event.key === "Enter") go({ zoom: pathOf(cursor) });
    else if (event.key === "Backspace") go({ zoom: pathOf(zoomed.parent ?? zoomed) });
    else if (event.key === "Escape" && state.zoom && !state.search) go({ zoom: "" });
    else return;
    event.preventDefault();
  };
  return [scroller, status];
}
