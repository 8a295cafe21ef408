// What the reader asks of the scores, and how the address keeps it: #/ is the list, and
// #/NAME?tolerance=T is one experiment. Each part is named after its query parameter.

/**
 * A `gap` and a `score` are in the scores' units. A part without a label has no control.
 * @type {Record<keyof Question, {
 *   kind: "gap" | "score" | "amount" | "chance" | "whole" | "id" | "ids" | "flag",
 *   label?: string, example?: string}>}
 */
export const PARTS = {
  tolerance: { kind: "gap", label: "A gap too small to matter to you" },
  threshold: { kind: "score", label: "The average score that an arm must reach" },
  confidence: { kind: "chance", label: "Chance needed to stop", example: "95%" },
  max_price: { kind: "amount", label: "Highest price" },
  good_enough: { kind: "gap", label: "Or the cheapest within this gap of the best" },
  price_weight: { kind: "amount", label: "Score that one unit of price is worth" },
  failure_score: { kind: "score", label: "Count every failure as this score" },
  versus: { kind: "id", label: "Compare the pick with" },
  since: { kind: "whole", label: "Count only scores from this trial on" },
  include_voided: { kind: "flag" },
  include_retired: { kind: "flag" },
  accept_changes: { kind: "flag" },
  select: { kind: "whole" },
  task_count: { kind: "whole" },
  exclude: { kind: "ids" },
  group: { kind: "ids" },
  by: { kind: "id" },
  prior: { kind: "id" },
  estimator: { kind: "id" },
};

/** Parameters that shape the reply, which the page sets itself. */
const PAGES_OWN = ["top", "display", "checkpoints"];

/** Why what was typed has no one meaning. */
export class Unclear extends Error {}

/**
 * Takes either decimal mark.
 * @param {string} text
 * @param {boolean} isShare whether it lies from 0 to 1, so that a percentage has one meaning
 */
export function readNumber(text, isShare) {
  const found = /^([-+]?(?:\d+[.,]?\d*|[.,]\d+))(?:e([-+]?\d+))?\s*(%?)$/i.exec(text.trim());
  if (found === null) throw new Unclear(`“${text}” is not a number such as 0.02 or 0,02.`);
  const [, digits, exponent = "0", percent] = found;
  if (percent && !isShare) {
    throw new Unclear(`“${text}” does not say of what. Write it as a plain amount.`);
  }
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(digits)) {
    throw new Unclear(`“${text}” could be ${digits.replace(",", ".")} or ${
      digits.replace(",", "")}. Write one of those.`);
  }
  const value = Number(`${digits.replace(",", ".")}e${Number(exponent) - (percent ? 2 : 0)}`);
  if (!Number.isFinite(value)) throw new Unclear(`“${text}” is too large.`);
  return value;
}

/**
 * A trial's number, also as the page writes it: 1,200.
 * @param {string} text
 */
export function readTrial(text) {
  if (!/^[1-9](\d{0,14}|\d{0,2}(,\d{3}){1,4})$/.test(text.trim())) {
    throw new Unclear(`“${text}” is not the number of a trial.`);
  }
  return Number(text.replaceAll(",", ""));
}

/**
 * Undefined where the text is empty, which takes that part out of the question.
 * @param {keyof Question} name
 * @param {string} text
 * @param {boolean} areScoresShares
 */
export function readPart(name, text, areScoresShares) {
  const { kind } = PARTS[name];
  if (kind === "id" || kind === "ids") return text === "" ? undefined : text;
  if (text.trim() === "") return undefined;
  if (kind === "flag") return text === "true";
  if (kind === "whole") return readTrial(text);
  const value = readNumber(text, kind === "chance" || (kind !== "amount" && areScoresShares));
  if (value < 0 && kind !== "score") {
    throw new Unclear(`“${text}” is below zero, which this cannot be.`);
  }
  return value;
}

/**
 * Null and undefined leave a parameter out, and an array repeats it.
 * @param {import("./api.js").Query | Question} query
 */
export function parametersOf(query) {
  return new URLSearchParams(Object.entries(query).flatMap(
    ([name, values]) => [values ?? []].flat().map((value) => [name, String(value)])));
}

/**
 * @param {string} name
 * @param {import("./api.js").Query | Question} question
 */
export function addressOf(name, question = {}) {
  const query = String(parametersOf(question));
  return `#/${name}${query && "?"}${query}`;
}

export function readAddress() {
  const [name, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  return { name, parameters: new URLSearchParams(query) };
}

/**
 * `unread` says why each part that could not be read was left out.
 * @param {URLSearchParams} parameters
 * @param {boolean} areScoresShares
 */
export function readQuestion(parameters, areScoresShares) {
  /** @type {Question} */
  const question = {};
  /** @type {string[]} */
  const unread = [];
  parameters.forEach((text, key) => {
    if (!Object.hasOwn(PARTS, key)) {
      if (!PAGES_OWN.includes(key)) unread.push(leftOut(key, "This page takes no such part."));
      return;
    }
    const part = /** @type {keyof Question} */ (key);
    try {
      Object.assign(question, { [part]: PARTS[part].kind === "ids" ? parameters.getAll(part)
        : readPart(part, text, areScoresShares) });
    } catch (error) {
      if (!(error instanceof Unclear)) throw error;
      unread.push(leftOut(part, error.message));
    }
  });
  return { question, unread };
}

/**
 * @param {string} part
 * @param {string} reason
 */
export function leftOut(part, reason) {
  return `The address’s “${part}” was left out: ${reason}`;
}
