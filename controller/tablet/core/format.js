// Numbers and lists as people read and type them.

const numbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 6, useGrouping: false });
const lists = new Intl.ListFormat("en-GB");
const times = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

export const formatValue = (value) => (typeof value === "number" ? numbers.format(value) : (value ?? "–"));
export const formatQuantity = (value, unit) => `${formatValue(value)} ${unit}`.trim();
export const formatList = (items) => lists.format(items);
export const formatTime = (iso) => times.format(new Date(iso));
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** Returns {value} or {problem}. A decimal comma is fine, unless it could be a thousands separator. */
export function parseNumber(text) {
  const typed = text.trim();
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(typed)) {
    return { problem: `Type ${typed.replace(",", "")} or ${typed.replace(",", ".")}.` };
  }
  if (!/^[-+]?(\d{1,15}([.,]\d*)?|[.,]\d+)$/.test(typed)) return { problem: "Type a number, such as 18.3." };
  return { value: Number(typed.replace(",", ".")) };
}
