// Numbers as people read them, by the rules of src/util/units.c.

const TIME_UNITS = ["ns", "us", "ms", "s"];
const SIZE_UNITS = ["B", "KiB", "MiB", "GiB"];

/** Rounds as printf does, which takes an exact half to the even digit. */
export function fixed(value: number, decimals: number): string {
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

const UNIT_NS: Partial<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  ms: 1e6,
  m: 6e10,
  min: 6e10,
  h: 36e11,
};

/** As --time reads it: a number with no unit is in seconds. Gives NaN for anything else. */
export function parseTime(text: string): number {
  const match = /^\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([nuµm]?s|min|[mh]?)\s*$/i.exec(text);
  const time = match ? Number(match[1]) * (UNIT_NS[match[2].toLowerCase()] ?? 1e9) : NaN;
  return time < 2 ** 63 ? Math.round(time) : NaN;
}

export function pathTail(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
