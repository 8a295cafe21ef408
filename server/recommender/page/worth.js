// Says whether more trials are worth paying for.

import { keepTolerance, readAddress } from "./address.js";
import { fill, html, svg } from "./dom.js";
import { chance, counted, significant, whole } from "./format.js";
import { attempt } from "./problem.js";
import { extent, roundSize } from "./scale.js";
import { card, field, form, headline, note, paragraph } from "./widgets.js";

/** @typedef {import("./api.js").ExperimentApi} ExperimentApi */

const TITLE = "Are more trials worth paying for?";
const SURE = 0.95;
const FAIRLY_SURE = 0.8;

/** @param {number} probability */
function verdict(probability) {
  if (probability >= SURE) return "Probably not.";
  if (probability >= FAIRLY_SURE) return "Only if you need to be surer.";
  return "Yes, if they are cheap enough.";
}

/** @param {number} probability */
function meter(probability) {
  const mark = `${SURE * 100}%`;
  return svg("svg", { class: probability >= SURE ? "meter sure" : "meter", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 4, width: "100%", height: 8, rx: 4 }),
    svg("rect", { class: "level", y: 4, width: `${probability * 100}%`, height: 8, rx: 4 }),
    svg("line", { x1: mark, x2: mark, y1: 0, y2: 16 }),
    svg("text", { x: mark, dx: 3, y: 29, "text-anchor": "end" }, `sure enough at ${mark}`));
}

/**
 * @param {Recommendation} answer
 * @param {number} tolerance
 */
function judgement({ arms, probability_within: probability }, tolerance) {
  if (typeof probability !== "number") return headline("It is too early to say.");
  const gap = significant(tolerance, 15);
  return [
    headline(verdict(probability)),
    paragraph("The chance is ", html("strong", {}, chance(probability)), arms.length > 1
      ? ` that the picks are, on average, within ${gap} of the true best ${whole(arms.length)}.`
      : ` that the pick is within ${gap} of the true best.`),
    meter(probability),
  ];
}

/**
 * Expected regret is also the most that any further scores can be expected to gain.
 * @param {number} regret
 */
function stakes(regret) {
  if (regret === 0) return paragraph("What further trials could win back is too small to measure.");
  return paragraph("If you choose now, expect to fall short of the true best by ",
    html("strong", {}, significant(regret)), ` a task, or ${significant(regret * 1000)} over ` +
    "1,000 tasks. That is the most that further trials can be expected to win back.");
}

/** @param {Experiment} experiment */
function circumstances({ rounds, voided, feedback, stopped, max_rounds }) {
  const unscored = rounds - voided - feedback;
  const isSpent = max_rounds !== null && rounds - voided >= max_rounds;
  return note(
    feedback > 0 && "These are a model’s estimates, for future tasks like those scored. ",
    (stopped || isSpent) && `${stopped ? "This experiment has stopped" : "The budget is spent"}, ` +
      "so more trials would need a new experiment. ",
    unscored > 0 && `No score has come yet for ${counted(unscored, "trial")} already handed out.`);
}

/**
 * Only the reader knows what gap matters. Until they say, take a small part of the ranking's span.
 * @param {RankedArm[]} ranking
 */
function startingTolerance(ranking) {
  const { low, high } = extent(ranking);
  return roundSize((high - low) / 20);
}

/**
 * @param {ExperimentApi} api
 * @param {Experiment} experiment
 * @param {Recommendation} answer
 */
export function worthCard(api, experiment, answer) {
  if (answer.feedback === 0 || answer.expected_regret === null) {
    return card("worth", TITLE, headline("It is too early to say."),
      paragraph("That takes more scores."), circumstances(experiment));
  }
  const chosen = readAddress().tolerance;
  let tolerance = chosen ?? startingTolerance(answer.ranking);
  const input = html("input",
    { type: "number", min: 0, step: "any", required: true, value: tolerance });
  const hint = html("p", { class: "note", hidden: chosen !== null },
    "This gap is only a starting point. Set your own, in the units of your scores.");
  const outcome = html("div", { class: "judgement", "aria-live": "polite" });

  const judge = () => attempt(outcome, async () => {
    const asked = tolerance;
    const reply = await api.recommend({ top: 1, tolerance: asked });
    if (asked === tolerance) fill(outcome, judgement(reply, asked));
  });
  const submit = () => {
    tolerance = input.valueAsNumber;
    keepTolerance(tolerance);
    hint.hidden = true;
    judge();
  };

  judge();
  return card("worth", TITLE, outcome,
    form(submit, { class: "inline-form" },
      field("A gap too small to matter to you", input), html("button", {}, "Update")),
    hint, stakes(answer.expected_regret), circumstances(experiment));
}
