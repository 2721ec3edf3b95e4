// Numbers as the page writes them.

/** @type {[number, string][]} */
const UNITS = [
  [1e12, " trn"],
  [1e9, " bn"],
  [1e6, " m"],
];
/** @type {Map<number, Intl.NumberFormat>} */
const formats = new Map(); // making one takes longer than drawing a small chart

/** @param {number} value @param {number} decimals */
export function fixed(value, decimals = 0) {
  if (Number.isNaN(value)) return "missing";
  const digits = Math.min(Math.max(decimals, 0), 20);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const format = formats.get(digits) ?? new Intl.NumberFormat("en-GB", options);
  formats.set(digits, format);
  return format
    .format(value)
    .replace(/^-(?=[0.]*$)/, "")
    .replace("-", "−");
}

/** @param {number} value */
const magnitude = (value) => Math.floor(Math.log10(Math.abs(value)) + 1e-9);

/**
 * Writes numbers of up to `largest` in one unit, with enough digits to show a change of `step`.
 * @param {number} largest @param {number} step @returns {(value: number) => string}
 */
export function formatFor(largest, step) {
  const power = magnitude(largest || 1);
  const [unit, suffix] =
    power < -4 || power > 14
      ? [10 ** power, `e${power}`.replace("-", "−")]
      : (UNITS.find(([size]) => largest >= size && step >= size / 1000) ?? [1, ""]);
  const decimals = -magnitude(step / unit || 1);
  return (value) =>
    value && !Number.isNaN(value) ? fixed(value / unit, decimals) + suffix : fixed(value);
}

/** Three digits, or as many more as tell the two apart. @param {number} a @param {number} b */
export function distinct(a, b) {
  const largest = Math.max(Math.abs(a), Math.abs(b));
  const step = Math.max(Math.min(largest / 100, Math.abs(a - b) / 2 || largest), largest / 1e14);
  return [a, b].map((each) => formatFor(largest > 1e-4 ? Math.abs(each) : largest, step)(each));
}

/** @param {number} value */
export function rough(value, digits = 3) {
  const size = Math.abs(value);
  const text = formatFor(size, size / 10 ** (digits - 1))(value);
  return text.replace(/(\.\d*?)0+(?=\D|$)/, "$1").replace(/\.(?=\D|$)/, "");
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${fixed(count)} ${noun}${count === 1 ? "" : "s"}`;
