// What a recommendation amounts to, decided once so that no two cards disagree.

/** `blindpick run` does not look at the chance of being within a gap before this many either. */
const FEWEST_SCORES = 10;

/**
 * @param {Recommendation} answer
 * @param {string} type
 */
export function findingOf({ findings = [] }, type) {
  return findings.find((finding) => finding.type === type);
}

/**
 * The scores favour nobody. A pick then only says who was listed first, or what the platform knew.
 * @param {Recommendation} answer
 */
export function areScoresEqual(answer) {
  return answer.feedback > 1 && findingOf(answer, "equal_rewards") !== undefined;
}

/**
 * Whether the pick stands above those that were not picked.
 * @param {Recommendation} answer
 */
export function hasLeader(answer) {
  return answer.arm !== null && !answer.tied && !areScoresEqual(answer);
}

/**
 * Why no chance of being near the best deserves trust yet, or null.
 * @param {Recommendation} answer
 */
export function whyTooEarly(answer) {
  if (answer.feedback < FEWEST_SCORES || answer.expected_regret === null) {
    return "That takes more scores.";
  }
  return areScoresEqual(answer) ? "That takes scores that differ." : null;
}

/**
 * Whether the ranking is by value: the score with the price counted against it.
 * @param {Recommendation} answer
 */
export function isByValue({ price_weight: weight }) {
  return typeof weight === "number" && weight > 0;
}

/** @param {Recommendation} answer */
export function isPriced({ ranking }) {
  return typeof ranking[0]?.price === "number";
}

/**
 * It is the first row unless a cheaper one is good enough.
 * @param {Recommendation} answer
 */
export function rowOfPick({ arm, ranking }) {
  return ranking.find((row) => row.arm === arm) ?? ranking[0];
}
