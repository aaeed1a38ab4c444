// Canvases that follow their size, the colours on them, and the tooltip.
import { element } from "./dom";

const FONT = "12px system-ui, sans-serif";
export const INK = "#14181d";

/** Tints of Okabe and Ito's colours, which the colour-blind can tell apart. Dark text reads on all. */
const TINTS = ["#f2c266", "#8fcbf0", "#6fcbb0", "#e2b0cc", "#e8dc68", "#eb9f73", "#b4b8ea"];
export const NEUTRAL = "#c3c8cf";

export function tint(index: number): string {
  return TINTS[index % TINTS.length];
}

/** Makes a colour a little lighter or darker, always the same for one `seed`. */
export function varied(colour: string, seed: number): string {
  const shift = (Math.imul(seed + 1, 0x9e3779b1) >>> 27) - 18;
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) + shift);
  return `rgb(${channels.join()})`;
}

export function themeColour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

export type Painter = (pen: CanvasRenderingContext2D, width: number, height: number) => void;

const painters = new WeakMap<Element, Painter>();
const watched = new Set<HTMLCanvasElement>();
const sizes = new ResizeObserver((changes) => {
  for (const change of changes) repaint(change.target as HTMLCanvasElement);
});

export function repaint(target: HTMLCanvasElement): void {
  const { clientWidth: width, clientHeight: height } = target;
  const pen = target.getContext("2d");
  if (!width || !height || !pen) return;
  target.width = Math.round(width * devicePixelRatio);
  target.height = Math.round(height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  painters.get(target)?.(pen, width, height);
}

/** The style must give it a size. It is painted once it has one, and whenever that changes. */
export function canvas(
  attributes: Record<string, string | number>,
  paint: Painter,
): HTMLCanvasElement {
  const made = element("canvas", attributes);
  painters.set(made, paint);
  watched.add(made);
  sizes.observe(made);
  return made;
}

export function forgetRemovedCanvases(): void {
  for (const old of watched) if (!old.isConnected && watched.delete(old)) sizes.unobserve(old);
}

/** Writes as much of the text as fits, centred on `y`. A name loses its outer scopes before its end. */
export function fitText(
  pen: CanvasRenderingContext2D,
  whole: string,
  x: number,
  y: number,
  room: number,
): void {
  if (room < 18) return;
  let text = whole;
  for (let scope; (scope = /^[^ (]+?::(?=.)/.exec(text)) && pen.measureText(text).width > room;)
    text = text.slice(scope[0].length);
  let shown = text.slice(0, Math.ceil(room / 3));
  for (let width; shown.length > 1 && (width = pen.measureText(shown).width) > room;)
    shown = `${text.slice(0, Math.min(shown.length - 2, (shown.length * room) / width))}…`;
  if (shown.length > 2 || shown === text) pen.fillText(shown, x, y);
}

const tooltip = element("div", { id: "tooltip", role: "tooltip", hidden: true });

export function hideTooltip(): void {
  tooltip.hidden = true;
}

/** `describe` gives the lines for a point of the target, the first of which is a title; or none. */
export function addTooltip(
  target: HTMLElement,
  describe: (x: number, y: number) => string[],
): void {
  target.addEventListener("pointerleave", hideTooltip);
  target.addEventListener("pointermove", (event) => {
    const lines = describe(event.offsetX, event.offsetY);
    tooltip.hidden = !lines.length;
    tooltip.replaceChildren(...lines.map((line, i) => element(i ? "div" : "b", {}, line)));
    document.body.append(tooltip);
    const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
    const isLow = event.clientY + tooltip.offsetHeight + 24 > innerHeight;
    const top = isLow ? event.clientY - tooltip.offsetHeight - 10 : event.clientY + 16;
    tooltip.style.translate = `${Math.max(0, left)}px ${top}px`;
  });
}
