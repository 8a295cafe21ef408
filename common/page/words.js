// Puts the recommender's messages, which are written for programmers, in the page's words.

/** @type {Record<string, string>} */
const WORDS = {
  arm: "candidate", round: "trial", pull: "trial", reward: "score", feedback: "scores",
  regret: "shortfall", voided: "cancelled", void: "cancellation", tolerance: "gap",
  estimator: "method", interval: "range", imported: "here",
};

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/; carry the schedule over and retry, or use hold=true/, ""],
  [/; PUT \/feedback\/\d+ sets a new one/, "; you can change that under “Correct a score”"],
  [/\breward_range\b/, "allowed range"],
  [/\bmax_rounds\b/, "budget"],
  [/\bmax_price\b/, "the highest price"],
  [/^versus: /, ""],
  [/\bno feedback yet\b/, "no reward yet"],
  [/\bfeedback export\b/, "export"],
  [/\b([Aa])n (?=arm\b|interval\b|estimator\b)/g, "$1 "],
];

/** The labels of the controls that stand for query parameters. */
export const OPTION_LABELS = {
  round_column: "Trial number column", task_column: "Task column",
  arm_column: "Candidate column", reward_column: "Score column",
  separator: "Separator", decimal: "Decimal mark",
  arm: "The one candidate of every row", where: "Only rows where", reward_map: "Words as scores",
  answer_column: "Answer column", gold_column: "Right answer column",
};

/** @param {string} word */
function ownWord(word) {
  const lower = word.toLowerCase();
  if (Object.hasOwn(OPTION_LABELS, word) && word.includes("_")) {
    return `“${OPTION_LABELS[/** @type {keyof OPTION_LABELS} */ (word)]}”`;
  }
  const stem = lower.replace(/s$/, "");
  if (!Object.hasOwn(WORDS, stem)) return word;
  const own = WORDS[stem] + lower.slice(stem.length);
  return word === lower ? own : own[0].toUpperCase() + own.slice(1);
}

/** @param {string} prose */
function translate(prose) {
  return PHRASES.reduce((text, [phrase, own]) => text.replace(phrase, own), prose)
    .replace(/\w+/g, ownWord);
}

/**
 * Splits a message into prose, at the even places, and what it quotes, at the odd ones.
 * @param {string} message
 * @param {string[]} ids which are found whole, whatever quotes they hold
 */
export function splitAtQuotes(message, ids = []) {
  const known = [...ids].sort((a, b) => b.length - a.length)
    .map((id) => `'${id.replace(/[^\w\s]/g, "\\$&")}'|`).join("");
  return message.split(new RegExp(`(${known}\\B'[^]*?'(?=[\\s.,;:)]|$))`));
}

/**
 * What the message quotes is the reader's own text, and stays as it is.
 * @param {string} message
 * @param {string[]} ids
 */
export function inOwnWords(message, ids = []) {
  return splitAtQuotes(message, ids).map((part, i) => (i % 2 === 0 ? translate(part) : part))
    .join("").replace(/^[a-z]/, (letter) => letter.toUpperCase());
}
