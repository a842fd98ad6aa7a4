// Numbers and lists as people read and type them.

const numbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: false });
const lists = new Intl.ListFormat("en-GB");
const times = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const formatValue = (value) => (typeof value === "number" ? numbers.format(value) : (value ?? "–"));
export const formatQuantity = (value, unit) => `${formatValue(value)} ${unit}`.trim();
export const capitalised = (words) => words.replace(/^./u, (first) => first.toUpperCase());
/** On one line, which breaks only between settings. */
export const formatSettings = (settings) =>
  settings.map(({ label, value, unit }) => `${capitalised(label)} ${formatValue(value)} ${unit}`.trim().replaceAll(" ", "\u00a0")).join(" · ");
export const formatList = (items) => lists.format(items);
export const formatDay = (iso) => days.format(new Date(iso));
export const formatTime = (iso) => (Date.parse(iso) ? times.format(new Date(iso)) : iso); // an import may hold any text
export const labelOf = (name, table) => table.label || name.replaceAll("_", " ");
export const labelled = (tables) => Object.entries(tables).map(([name, table]) => ({ ...table, name, label: labelOf(name, table) }));
export const withUnit = ({ label, unit }) => capitalised(unit ? `${label} (${unit})` : label);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** With no more digits than an uncertainty of `spread` warrants. */
export function formatEstimate(value, spread) {
  if (!(spread > 0)) return formatValue(Number(value.toPrecision(4)));
  const unit = 10 ** (Math.floor(Math.log10(spread)) - 1);
  return formatValue(Math.round(value / unit) * unit);
}

export function formatLimits({ low, high }) {
  if (low === null) return high === null ? undefined : `must be at most ${high}`;
  return high === null ? `must be at least ${low}` : `must be ${low} to ${high}`;
}

/** Returns {value} or {problem}. A decimal comma is fine, unless it could be a thousands separator. */
export function parseNumber(text) {
  const typed = text.trim();
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(typed)) {
    return { problem: `Type ${typed.replace(",", "")} or ${typed.replace(",", ".")}.` };
  }
  if (!/^[-+]?(\d{1,15}([.,]\d*)?|[.,]\d+)$/.test(typed)) return { problem: "Type a number, such as 18.3." };
  return { value: Number(typed.replace(",", ".")) };
}

/** Numbers set apart by spaces or semicolons. A comma sets them apart only if a space follows. */
export function parseNumbers(text) {
  const readings = text.split(/,?\s+|;/).filter(Boolean).map(parseNumber);
  if (readings.some(({ problem }) => problem)) return { problem: "Type numbers with a space after each, such as 0.5 1 2." };
  return { value: readings.map(({ value }) => value) };
}
