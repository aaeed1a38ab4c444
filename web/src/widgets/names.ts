// Functions' names, as links.
import { entryOf, once } from "../data/memo";
import { functionBrief, functionHandle, functionName, profile } from "../data/payload";
import type { Change } from "../state";
import { type Child, link } from "./dom";

export function toFunction(handle: string): Change {
  return { panel: "butterfly", function: handle, search: "" };
}

export function functionLink(fn: number, text: Child = functionBrief(fn)): HTMLElement {
  return link(text, toFunction(functionHandle(fn)));
}

const byName = once(() => {
  const found = new Map<string, number[]>();
  for (const fn of profile.functions.name.keys())
    entryOf(found, functionName(fn), (): number[] => []).push(fn);
  return found;
});

function isFunction(name: string): boolean {
  return byName().has(name);
}

export function briefName(name: string): string {
  const fn = byName().get(name)?.[0];
  return fn === undefined ? name : functionBrief(fn);
}

/** A call site is "function (file.c:12)", and a wait's is "call < function < caller". */
function piecesOf(text: string): string[] {
  return isFunction(text) ? [text] : text.split(/( < | \([^\s()]+:\d+\)$)/);
}

export function briefSite(text: string): string {
  return piecesOf(text).map(briefName).join("");
}

/** Makes a link of each function in a text. `also` is what else the link changes. */
export function withFunctionLinks(text: string, also: Change = {}): Child[] {
  return piecesOf(text).map((piece) => {
    const found = byName().get(piece);
    if (!found) return piece;
    const handle = found.length > 1 ? piece : functionHandle(found[0]);
    return link(functionBrief(found[0]), { ...toFunction(handle), ...also });
  });
}
