// What the recommender says a reader should know before acting, each with its way on.

import { html } from "./dom.js";
import { whole } from "./format.js";
import { card, paragraph } from "./widgets.js";
import { inOwnWords, splitAtQuotes } from "./words.js";

/**
 * By type. One that is missing here, from a newer recommender, is shown without a title.
 * @type {Record<string, string>}
 */
const TITLES = {
  no_schedule: "No schedule has arrived",
  no_arms: "No candidate is left",
  too_few_arms: "There are fewer candidates than picks",
  parameter_ignored: "Part of the question was not answered",
  none_good_enough: "None is surely good enough",
  no_feedback: "There are too few scores",
  equal_rewards: "All scores are the same",
  untried_arms: "Some candidates have not been tried",
  prior_contradicted: "Your scores contradict the platform’s records",
  wild_reward: "A score is far from all the others",
  lack_of_fit: "The candidates’ features do not explain the scores",
  biased_estimates: "The estimates are biased",
  observations_ignored: "Your scores from elsewhere were left out",
  steered: "The trials followed the scores",
  tie: "There is a tie",
  missing_rewards: "Scores are missing, and not evenly",
  drift: "A candidate has changed",
  voided_rewards: "The platform cancelled trials that you had scored",
  held_waiting: "Some scores are waiting",
  held_rejected: "Some scores were rejected",
  replaced_schedule: "The platform has replaced this experiment",
};

/** What only a program can act on: a parameter with its value, or a route. */
const FOR_PROGRAMS = /\w=|`|\b(?:GET|PUT|POST|DELETE) \//;

/**
 * The detail, less the sentences after the first that advise a program.
 * @param {Finding} finding
 */
function forReaders({ detail, arms }) {
  const sentences = [{ text: "", isAdvice: false }];
  splitAtQuotes(detail, arms).forEach((part, index) => {
    const isProse = index % 2 === 0;
    (isProse ? part.split(/(?<=\.) (?=[A-Z`]|\w+=)/) : [part]).forEach((piece, place) => {
      if (place > 0) sentences.push({ text: "", isAdvice: false });
      const sentence = sentences[sentences.length - 1];
      sentence.text += piece;
      sentence.isAdvice = sentence.isAdvice || (isProse && FOR_PROGRAMS.test(piece));
    });
  });
  return inOwnWords(sentences.filter(({ isAdvice }, place) => place === 0 || !isAdvice)
    .map(({ text }) => text).join(" "), arms);
}

/**
 * @param {Finding} finding
 * @param {Question} question
 * @param {Controls} controls
 */
function wayOn({ type, round }, question, controls) {
  if (type === "voided_rewards" && !question.include_voided) {
    return controls.button("Count those scores too", { include_voided: true });
  }
  if (typeof round !== "number") return null;
  if (type === "drift") {
    return controls.button(`Count only scores from trial ${whole(round)} on`, { since: round });
  }
  return type === "wild_reward" ? controls.mendButton(round) : null;
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function findingsCard({ question, answer }, controls) {
  const findings =
    answer.findings ?? answer.warnings.map((detail) => ({ type: "", arms: [], detail }));
  return findings.length > 0 && card("warnings", "Read with care",
    html("ul", {}, findings.map((finding) => html("li", {},
      Object.hasOwn(TITLES, finding.type) && html("h3", {}, TITLES[finding.type]),
      paragraph(forReaders(finding)), controls && wayOn(finding, question, controls)))));
}
