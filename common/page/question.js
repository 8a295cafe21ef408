// What the reader asks of the scores, and how the address keeps it: #/ is the list, and
// #/NAME?tolerance=T is one experiment. Each part is named after its query parameter.

/** @type {Record<keyof Question, {label: string, kind: "number" | "whole" | "id" | "flag"}>} */
export const PARTS = {
  tolerance: { label: "A gap too small to matter to you", kind: "number" },
  max_price: { label: "Highest price", kind: "number" },
  good_enough: { label: "Or the cheapest within this gap of the best", kind: "number" },
  price_weight: { label: "Score that one unit of price is worth", kind: "number" },
  versus: { label: "Compare the pick with", kind: "id" },
  since: { label: "Count only scores from this trial on", kind: "whole" },
  include_voided: { label: "Count the scores of cancelled trials too", kind: "flag" },
};

/** Why what was typed has no one meaning. */
export class Unclear extends Error {}

/**
 * Takes either decimal mark, and a percentage.
 * @param {string} text
 */
export function readNumber(text) {
  const found = /^([-+]?(?:\d+[.,]?\d*|[.,]\d+))(?:e([-+]?\d+))?\s*(%?)$/i.exec(text.trim());
  if (found === null) throw new Unclear(`“${text}” is not a number such as 0.02, 0,02 or 2%.`);
  const [, digits, exponent = "0", percent] = found;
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
 */
export function readPart(name, text) {
  const { kind } = PARTS[name];
  if (kind === "id") return text === "" ? undefined : text;
  if (text.trim() === "") return undefined;
  if (kind === "flag") return text === "true" || undefined;
  if (kind === "whole") return readTrial(text);
  const value = readNumber(text);
  if (value < 0) throw new Unclear(`“${text}” is below zero, which this cannot be.`);
  return value;
}

/**
 * @param {string} name
 * @param {Question} question
 */
export function addressOf(name, question = {}) {
  const query = String(new URLSearchParams(Object.entries(question)
    .flatMap(([part, value]) => (value === undefined ? [] : [[part, String(value)]]))));
  return `#/${name}${query && "?"}${query}`;
}

/** `unread` says why each part that could not be read was left out. */
export function readAddress() {
  const [name, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  /** @type {Question} */
  const question = {};
  /** @type {string[]} */
  const unread = [];
  new URLSearchParams(query).forEach((text, part) => {
    if (!Object.hasOwn(PARTS, part)) return;
    try {
      Object.assign(question, { [part]: readPart(/** @type {keyof Question} */ (part), text) });
    } catch (error) {
      if (!(error instanceof Unclear)) throw error;
      unread.push(`The address’s “${part}” was left out: ${error.message}`);
    }
  });
  return { name, question, unread };
}
