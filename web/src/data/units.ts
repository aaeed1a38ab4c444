// Numbers as people read them, by the rules of src/views/core/units.c.

const TIME_UNITS = ["ns", "us", "ms", "s"];
const SIZE_UNITS = ["B", "KiB", "MiB", "GiB"];

/** Rounds as printf does, which takes an exact half to the even digit. */
function fixed(value: number, decimals: number): string {
  const isTie = /50*$/.exec(value.toFixed(decimals + 30))?.[0].length === 30;
  const cut = value.toFixed(decimals + 1).replace(/\.?5$/, "");
  return isTie && /[02468]$/.test(cut) ? cut : value.toFixed(decimals);
}

function scaled(value: number, step: number, names: string[]): string {
  let scale = 0;
  for (; scale < 3 && Math.abs(value) >= 999.5; scale++) value /= step;
  const decimals = scale ? Number(Math.abs(value) < 99.95) + Number(Math.abs(value) < 9.995) : 0;
  return `${fixed(value, decimals)} ${names[scale]}`;
}

export function formatAmount(value: number, unit: string): string {
  if (!value) return "0";
  if (unit === "ns") return scaled(value, 1000, TIME_UNITS);
  if (unit === "bytes") return scaled(value, 1024, SIZE_UNITS);
  if (!Number.isInteger(value) && Math.abs(value) < 100) return value.toPrecision(3);
  return fixed(value, 0).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function formatShare(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${fixed(100 * share, 1)}%`;
}

/** With every digit, as --time takes it: "1.25s". */
export function formatTime(ns: number): string {
  const scale = Math.min(3, Math.floor(Math.log10(Math.max(ns, 1)) / 3));
  return ns ? `${Number((ns / 1000 ** scale).toFixed(3 * scale))}${TIME_UNITS[scale]}` : "0";
}

/** A number with no unit is in seconds. Gives NaN for anything else. */
export function parseTime(text: string): number {
  const match = /^\s*(\d+\.?\d*|\.\d+)\s*(ns|us|µs|ms|s|)\s*$/i.exec(text);
  if (!match) return NaN;
  const unit = match[2].toLowerCase().replace("µ", "u") || "s";
  return Math.round(Number(match[1]) * 1000 ** TIME_UNITS.indexOf(unit));
}

export function pathTail(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
