// Numbers and lists as a reader would write them.

export const ABSENT = "–";

/** @param {number} value */
export function whole(value) {
  return value.toLocaleString("en");
}

/**
 * "1 trial", "1,200 trials".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Rounds down, and never claims certainty: the chances are estimates themselves.
 * @param {number | null | undefined} probability
 */
export function chance(probability) {
  if (typeof probability !== "number") return ABSENT;
  if (probability >= 0.995) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.floor(probability * 100 + 1e-9)}%`;
}

/**
 * @param {number | null} value
 * @param {number} digits
 */
export function significant(value, digits = 2) {
  if (value === null) return ABSENT;
  const size = Math.abs(value);
  const notation = size >= 1e12 || (size > 0 && size < 1e-6) ? "scientific" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

/**
 * Rounds as C's printf does, and so as the terminal does: an exact half goes to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function rounded(value, decimals) {
  const away = Number(value.toFixed(decimals));
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const isOdd = Math.round(away * 10 ** decimals) % 2 !== 0;
  return isHalf && isOdd ? Number((2 * value - away).toFixed(decimals)) : away;
}

/**
 * Shows the digits down to the size of `step`, however far from zero the value lies.
 * @param {number | null} value
 * @param {number} step
 */
export function toStep(value, step) {
  if (value === null) return ABSENT;
  const place = Math.floor(Math.log10(step) + 1e-9);
  if (place < -9 || Math.abs(value) >= 1e12) {
    const digits = Math.floor(Math.log10(Math.abs(value))) - place + 1;
    return significant(value, Math.min(Math.max(digits, 1), 15));
  }
  const decimals = Math.max(-place, 0);
  // Adding zero turns a rounded -0 into 0.
  return (rounded(value, decimals) + 0).toLocaleString("en", { minimumFractionDigits: decimals });
}

/**
 * For a difference, which is never said to be zero merely because it is small.
 * @param {number} value at least 0
 * @param {number} step
 */
export function amount(value, step) {
  const least = 10 ** Math.min(Math.floor(Math.log10(step) + 1e-9), 0);
  return value < least / 2 ? `less than ${toStep(least, step)}` : toStep(value, step);
}

/**
 * Prices differ by orders of magnitude, so each has its own digits.
 * @param {number} value
 */
export function money(value) {
  return value >= 1e4 && value < 1e12 ? whole(Math.round(value)) : significant(value, 4);
}

/**
 * "a", "a and b", "a, b and c".
 * @param {Content[]} items
 * @returns {Content[]}
 */
export function series(items) {
  return items.map((item, i) => [i > 0 && (i === items.length - 1 ? " and " : ", "), item]);
}
