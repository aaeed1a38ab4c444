// The view's state. All of it is in the address, so that Back and links work.

const KEYS = [
  ...["panel", "metric", "time", "threads", "search", "theme", "window"],
  ...["zoom", "invert", "recursion", "old", "new", "open", "function"],
  ...["at", "gather", "stretch", "sort", "by"],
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
  const next = {
    ...state,
    ...(leavesPanel && { sort: "", by: "", open: "", zoom: "" }),
    ...change,
  };
  return `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;
}

/** A step that `replaces` the last one, such as a typed letter, adds nothing to the history. */
export function go(change: Change, replaces = false): void {
  history[replaces ? "replaceState" : "pushState"](null, "", addressOf(change));
  state = read();
  listener();
}

export function watchState(onChange: () => void): void {
  listener = onChange;
  addEventListener("hashchange", () => {
    state = read();
    listener();
  });
}
