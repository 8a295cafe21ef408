// The cards that show one answer. The page and the report share them; a report has no controls.

import { html } from "./dom.js";
import { findingsCard } from "./findings.js";
import { whole } from "./format.js";
import { pickCard } from "./pick.js";
import { pricesCard } from "./prices.js";
import { rankingCard } from "./ranking.js";
import { revealedCard } from "./revealed.js";
import { versusCard } from "./versus.js";
import { notice } from "./widgets.js";
import { worthCard } from "./worth.js";

/**
 * Says so where the answer rests on other scores than the usual ones.
 * @param {Results} results
 * @param {Controls | null} controls
 */
function scope({ question: { since, include_voided }, answer }, controls) {
  const usual = { since: undefined, include_voided: undefined };
  return (since !== undefined || include_voided === true) && notice("plain", [
    since === undefined ? "" : `Only scores from trial ${whole(since)} on count here. `,
    include_voided ? "Scores of cancelled trials count here too. " : "",
    `That makes ${whole(answer.feedback)}.`].join(""),
  controls?.button("Count the usual scores", usual) ?? null);
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 * @returns {{ decision: Content, ranking: Content }}
 */
export function answerCards(results, controls) {
  const hasPick = results.answer.arm !== null;
  return {
    decision: [
      scope(results, controls),
      html("div", { class: "pair" }, pickCard(results), hasPick && worthCard(results, controls)),
      findingsCard(results, controls),
      pricesCard(results, controls),
      hasPick && versusCard(results, controls),
      revealedCard(results, controls),
    ],
    ranking: hasPick && rankingCard(results, controls),
  };
}
