// The view's state. All of it is in the address, so that Back and links work.

const KEYS = [
  ...["panel", "metric", "time", "threads", "process", "side", "search", "window"],
  ...["zoom", "invert", "recursion", "old", "new", "open", "function"],
  ...["at", "gather", "stretch", "sort", "by", "row", "stacks"],
] as const;

/** "" is each one's default. */
export type State = Record<(typeof KEYS)[number], string>;
export type Change = Partial<State>;

function read(): State {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""])) as State;
}

export let state = read();
let listener = (): void => undefined;

export function addressOf(change: Change): string {
  const leavesPanel = change.panel !== undefined && change.panel !== state.panel;
  const leavesRows = (["time", "threads", "process", "side", "by"] as const).some(
    (key) => change[key] !== undefined,
  );
  const next = {
    ...state,
    ...(leavesPanel && { sort: "", by: "", open: "", zoom: "", search: "" }),
    ...((leavesPanel || leavesRows) && { row: "", stacks: "" }),
    ...change,
  };
  return `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;
}

/** Names the present entry of the history, so that more can be remembered of it than its address. */
export function entryId(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state as number;
}

/** A step that `replaces` the last one, such as a typed letter, adds nothing to the history. */
export function go(change: Change, replaces = false): void {
  if (replaces) history.replaceState(entryId(), "", addressOf(change));
  else history.pushState(Math.random(), "", addressOf(change));
  state = read();
  listener();
}

const BURST_MS = 600;
let lastBurst = { entry: 0, time: 0 };

/** Steps that come in quick succession, as those of a wheel do, are one step in the history. */
export function goOn(change: Change): void {
  go(change, lastBurst.entry === entryId() && performance.now() - lastBurst.time < BURST_MS);
  lastBurst = { entry: entryId(), time: performance.now() };
}

export function watchState(onChange: () => void): void {
  listener = onChange;
  addEventListener("popstate", () => {
    state = read();
    listener();
  });
}
