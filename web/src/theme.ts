// The theme is the reader's, and no part of the history. An address may ask for one.
import { addressOf } from "./state";

let chosen = "";

export function theme(): string {
  const asked = new URLSearchParams(location.hash.slice(1)).get("theme");
  if (asked === "light" || asked === "dark") {
    chosen = asked;
    history.replaceState(history.state, "", addressOf({}));
  }
  return chosen || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
}

export function flipTheme(): void {
  chosen = theme() === "dark" ? "light" : "dark";
}
