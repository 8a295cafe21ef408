// The cards that show one answer. The page and the report share them; a report has no controls.

import { barCard } from "./bar.js";
import { html } from "./dom.js";
import { failuresCard, findingsCard } from "./findings.js";
import { groupsCard } from "./groups.js";
import { paragraphs } from "./passage.js";
import { pickCard, versusCard } from "./pick.js";
import { pricesCard } from "./prices.js";
import { rankingCard } from "./ranking.js";
import { verdictCard } from "./verdict.js";
import { notice } from "./widgets.js";

/**
 * Says so at the top where the answer rests on something else than usual.
 * @param {Results} results
 * @param {Controls | null} controls
 */
function scope({ question: { since, include_voided, group }, answer }, controls) {
  const usual = { since: undefined, include_voided: undefined, group: undefined };
  return (since !== undefined || include_voided === false || group !== undefined) &&
    notice("plain", "This is not the usual answer", paragraphs(answer.display.basis),
      controls?.button("Show the usual answer", usual) ?? null);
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
      html("div", { class: "pair" }, pickCard(results), hasPick && verdictCard(results, controls)),
      findingsCard(results, controls),
      failuresCard(results, controls),
      barCard(results, controls),
      groupsCard(results, controls),
      pricesCard(results, controls),
      hasPick && versusCard(results, controls),
    ],
    ranking: hasPick && rankingCard(results, controls),
  };
}
