// Shows the recommender's verdict, and what more trials would cost.

import { html, svg } from "./dom.js";
import { isSpent, spending } from "./facts.js";
import { counted, significant } from "./format.js";
import { headed, paragraphs } from "./passage.js";
import { card, note } from "./widgets.js";

/** @param {Recommendation} answer */
function meter({ verdict, confidence = 1 }) {
  if (typeof verdict?.probability !== "number" || verdict.reason === "too_early") return null;
  // A bar past its mark would say "stop", where the chance rests on too few checks.
  if (verdict.reason === "unchecked" && verdict.probability >= confidence) return null;
  const mark = `${confidence * 100}%`;
  return svg("svg", { class: verdict.stop ? "meter sure" : "meter", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 4, width: "100%", height: 8, rx: 4 }),
    svg("rect", { class: "level", y: 4, width: `${verdict.probability * 100}%`, height: 8, rx: 4 }),
    svg("line", { x1: mark, x2: mark, y1: 0, y2: 16 }));
}

/** @param {Experiment} experiment */
function circumstances(experiment) {
  const { feedback, stopped } = experiment;
  const { trials, spent } = spending(experiment);
  const said = [
    spent !== null && trials > 0 &&
      `A trial has cost ${significant(spent / trials, 3)} on average.`,
    stopped ? "This experiment has stopped, so more trials would need a new one."
      : isSpent(experiment) && "The budget is spent, so more trials would need a higher one.",
    experiment.account === undefined && trials > feedback &&
      `No score has come for ${counted(trials - feedback, "trial")} in the schedule.`,
  ].filter(Boolean);
  return said.length > 0 && note(said.join(" "));
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function verdictCard({ experiment, question, answer }, controls) {
  const { display } = answer;
  const mayAsk = controls !== null && (answer.verdict !== null || display.starting_gap !== null);
  // Under `good_enough` the gap is the one among the prices' controls.
  return card("verdict", "The verdict",
    html("div", { class: "judgement" }, headed(display.verdict), meter(answer)),
    mayAsk && controls.form(
      question.good_enough === undefined ? ["tolerance", "confidence"] : ["confidence"], "Judge",
      { tolerance: display.starting_gap ?? undefined }),
    paragraphs(display.stakes), circumstances(experiment));
}
