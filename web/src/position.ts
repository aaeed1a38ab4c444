// Keeps the reader's place: the scrolling of each entry of the history, and the keyboard's row.
import { entryId } from "./state";

const SCROLLERS = "main, main .flame, main .boxed";
const scrolled = new Map<number, number[]>();

function scrollers(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(SCROLLERS)];
}

/** The entry whose panel is on the screen. */
let drawnEntry = 0;

/** Call it before the panel is drawn again. */
export function rememberScrolling(): void {
  scrolled.set(
    drawnEntry,
    scrollers().map((box) => box.scrollTop),
  );
}

function showMore(within: Element): boolean {
  const more = within.querySelector<HTMLElement>("#more:not([hidden])");
  more?.click();
  return more !== null;
}

/** A new entry that `staysInPlace` starts where the last one was. */
export function restoreScrolling(staysInPlace: boolean): void {
  const isReturn = entryId() !== drawnEntry && scrolled.has(entryId());
  const tops = scrolled.get(isReturn ? entryId() : drawnEntry) ?? [];
  drawnEntry = entryId();
  const [main, ...boxes] = scrollers();
  const top = isReturn || staysInPlace ? (tops.at(0) ?? 0) : 0;
  while (main.scrollHeight - main.clientHeight < top && showMore(main));
  main.scrollTop = top;
  // A box finds its own place in the next frame.
  if (isReturn)
    requestAnimationFrame(() => {
      boxes.forEach((box, i) => (box.scrollTop = tops.at(i + 1) ?? 0));
    });
}

export function tableRows(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>("main tbody tr")].filter(
    (row) => row.querySelector("td") && row.offsetParent,
  );
}

export function focusRow(row: HTMLElement | undefined): void {
  if (!row) return;
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

const ROW_STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 20,
  PageUp: -20,
  Home: -Infinity,
  End: Infinity,
};

/** Moves through the rows of the panel's tables. Returns whether the key did anything. */
export function moveInRows(key: string, target: HTMLElement): boolean {
  const row = target.closest<HTMLElement>("main tbody tr");
  const step = ROW_STEPS[key];
  if (step !== undefined && (row ?? key === "ArrowDown")) {
    if (row && step > 0 && !row.nextElementSibling) showMore(row.closest(".rows") ?? row);
    const rows = tableRows();
    const at = row ? rows.indexOf(row) + step : rows.findIndex((one) => target.contains(one));
    focusRow(rows[Math.max(0, Math.min(at, rows.length - 1))]);
    return rows.length > 0;
  }
  const isOpen = String(key === "ArrowLeft");
  const control =
    key === "Enter" && target === row
      ? row.querySelector("a")
      : /^Arrow(Left|Right)$/.test(key) &&
        row?.querySelector<HTMLElement>(`.twist[aria-expanded="${isOpen}"]`);
  if (control) control.click();
  return Boolean(control);
}
