// What the recommender says a reader should know before acting, each with its way on.

import { html } from "./dom.js";
import { paragraphs } from "./passage.js";
import { card, paragraph } from "./widgets.js";

/**
 * @param {Finding} finding
 * @param {Controls} controls
 */
function wayOn({ type, round, advice }, controls) {
  if (advice) return controls.adviceButton(advice);
  return type === "wild_reward" && round !== undefined && controls.mendButton(round);
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function findingsCard({ answer: { findings } }, controls) {
  return findings.length > 0 && card("warnings", "Findings",
    html("ul", {}, findings.map((finding) => html("li", {}, html("h3", {}, finding.title),
      paragraph(finding.detail), controls && wayOn(finding, controls)))));
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function failuresCard({ answer: { display: { failures } } }, controls) {
  return failures.length > 0 && card("failures", "Failed trials", paragraphs(failures),
    controls?.form(["failure_score"], "Recount") ?? null);
}
