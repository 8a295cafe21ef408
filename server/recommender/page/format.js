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
 * Shows the digits down to the size of `step`, however far from zero the value lies.
 * @param {number | null} value
 * @param {number} step
 */
export function toStep(value, step) {
  if (value === null) return ABSENT;
  const place = Math.floor(Math.log10(step) + 1e-9);
  if (place < -8 || Math.abs(value) >= 1e12) {
    const digits = Math.floor(Math.log10(Math.abs(value))) - place + 1;
    return significant(value, Math.min(Math.max(digits, 1), 15));
  }
  const decimals = Math.max(-place, 0);
  // Adding zero turns a rounded -0 into 0.
  return (Number(value.toFixed(decimals)) + 0)
    .toLocaleString("en", { minimumFractionDigits: decimals });
}

/**
 * "a", "a and b", "a, b and c".
 * @param {Content[]} items
 * @returns {Content[]}
 */
export function series(items) {
  return items.map((item, i) => [i > 0 && (i === items.length - 1 ? " and " : ", "), item]);
}
