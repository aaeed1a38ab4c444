// Makes elements. Text only ever becomes a text node or an attribute, so no name can be markup.
import { type Change, type State, addressOf, go, state } from "../state";

export type Child = Node | string | null | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    // The style object is a parser of its own, and takes only what is style.
    if (name === "style") made.style.cssText = String(value);
    else if (value !== undefined && value !== false) made.setAttribute(name, String(value));
  }
  made.append(...present(children));
  return made;
}

export function present(children: Child[]): (Node | string)[] {
  return children.filter((child) => typeof child === "string" || child instanceof Node);
}

export function link(text: Child, change: Change, attributes: Attributes = {}): HTMLAnchorElement {
  return element("a", { href: addressOf(change), ...attributes }, text);
}

/** A control keeps the focus from one drawing to the next by its id. */
export function button(id: string, text: string, act: () => void, isOn = true): HTMLButtonElement {
  const made = element("button", { id, type: "button", disabled: !isOn }, text);
  made.onclick = act;
  return made;
}

export function checkbox(key: keyof State, text: string, also: Change = {}): HTMLElement {
  const box = element("input", { id: key, type: "checkbox", checked: state[key] !== "" });
  box.onchange = (): void => {
    go({ ...also, [key]: box.checked ? "1" : "" });
  };
  return element("label", {}, box, text);
}

export function choice(
  key: keyof State,
  text: string,
  options: [value: string, text: string][],
  chosen = state[key],
  choose = (value: string): void => {
    go({ [key]: value });
  },
): HTMLElement {
  const select = element("select", { id: key });
  for (const [value, label] of options)
    select.add(new Option(label, value, false, value === chosen));
  select.onchange = (): void => {
    choose(select.value);
  };
  return element("label", {}, text, select);
}

export function note(...children: Child[]): HTMLElement {
  return element("p", { class: "note" }, ...children);
}

export function toolbar(...children: Child[]): HTMLElement {
  return element("div", { class: "toolbar" }, ...children);
}

export function swatch(colour: string, text: string): HTMLElement {
  return element(
    "span",
    { class: "swatch" },
    element("i", { style: `background:${colour}` }),
    text,
  );
}

/** Returns the test of the search box: a part of the text, in either case. */
export function searchTest(): ((text: string) => boolean) | null {
  const wanted = state.search.trim().toLowerCase();
  return wanted ? (text): boolean => text.toLowerCase().includes(wanted) : null;
}
