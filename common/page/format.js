// Counts, the labels of plots, and lists. The recommender rounds an answer's own figures.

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
 * @param {number} value
 * @param {number} step
 */
export function toStep(value, step) {
  const place = Math.floor(Math.log10(step) + 1e-9);
  if (place < -9 || Math.abs(value) >= 1e12) {
    const digits = Math.floor(Math.log10(Math.abs(value))) - place + 1;
    return significant(value, Math.min(Math.max(digits, 1), 15));
  }
  const decimals = Math.max(-place, 0);
  // Adding zero turns a rounded -0 into 0.
  return (Number(value.toFixed(decimals)) + 0)
    .toLocaleString("en", { minimumFractionDigits: decimals });
}

/** @param {Answer} answer */
export function answerText(answer) {
  return Array.isArray(answer) ? answer.join(" | ") : String(answer);
}

/**
 * A score or an answer as it was sent.
 * @param {Pick<Reward, "reward" | "answer" | "failed">} stored
 */
export function scoreText({ reward, answer, failed }) {
  return failed ? "failed" : answerText(answer ?? String(reward));
}

/**
 * "a", "a and b", "a, b and c".
 * @param {Content[]} items
 * @returns {Content[]}
 */
export function series(items) {
  return items.map((item, i) => [i > 0 && (i === items.length - 1 ? " and " : ", "), item]);
}
