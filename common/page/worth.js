// Says whether more trials are worth paying for.

import { html, svg } from "./dom.js";
import { isSpent } from "./facts.js";
import { amount, chance, counted, money, significant, whole } from "./format.js";
import { isByValue, whyTooEarly } from "./reading.js";
import { scoreStep } from "./scale.js";
import { card, headline, note, paragraph } from "./widgets.js";

const TITLE = "Are more trials worth paying for?";
const SURE = 0.95;
const FAIRLY_SURE = 0.8;

/** Findings under which a high chance is no reason to stop. */
const DOUBTS = ["drift", "missing_rewards", "voided_rewards", "replaced_schedule"];

/**
 * @param {number} probability
 * @param {Recommendation} answer
 */
function verdict(probability, { findings = [] }) {
  if (probability < FAIRLY_SURE) return "Yes, if they are cheap enough.";
  if (findings.some(({ type }) => DOUBTS.includes(type))) return "First see “Read with care”.";
  return probability >= SURE ? "Probably not." : "Only if you need to be surer.";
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

/** @param {Results} results */
function judgement({ answer, tolerance }) {
  const { arms, probability_within: probability } = answer;
  if (typeof probability !== "number") return headline("It is too early to say.");
  const gap = significant(tolerance, 15);
  const best = `the true best${arms.length > 1 ? ` ${whole(arms.length)}` : ""}${
    isByValue(answer) ? ", with prices counted" : ""}`;
  return [
    headline(verdict(probability, answer)),
    paragraph("The chance is ", html("strong", {}, chance(probability)),
      ` that the ${arms.length > 1 ? "picks are, on average," : "pick is"} `,
      `within ${gap} of ${best}.`),
    meter(probability),
  ];
}

/**
 * Expected regret is also the most that any further scores can be expected to gain.
 * @param {Recommendation} answer
 */
function stakes({ expected_regret: regret, ranking, good_enough: enough }) {
  if (!regret) return paragraph("What further trials could win back is too small to measure.");
  const step = scoreStep(ranking);
  return paragraph("If you choose now, expect to fall short of the true best by ",
    html("strong", {}, amount(regret, step)), " a task",
    regret >= step && `, or about ${significant(regret * 1000)} over 1,000 tasks`, ". ",
    enough?.found ? "That includes what you give up for the lower price."
      : "That is the most that further trials can be expected to win back.");
}

/** @param {Experiment} experiment */
function circumstances(experiment) {
  const { rounds, voided, feedback, stopped, spent } = experiment;
  const unscored = rounds - voided - feedback;
  return note(
    feedback > 0 && "These are a model’s estimates, for future tasks like those scored. ",
    typeof spent === "number" && rounds > voided &&
      `A trial has cost ${money(spent / (rounds - voided))} on average. `,
    (stopped || isSpent(experiment)) &&
      `${stopped ? "This experiment has stopped" : "The budget is spent"}, ` +
      "so more trials would need a new experiment. ",
    unscored > 0 && `No score has come yet for ${counted(unscored, "trial")} already handed out.`);
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function worthCard(results, controls) {
  const { experiment, question, answer, tolerance } = results;
  if (answer.estimator !== "bayes") {
    return card("worth", TITLE, paragraph("This method gives no chances, so it cannot say."));
  }
  const reason = whyTooEarly(answer);
  if (reason !== null) {
    return card("worth", TITLE, headline("It is too early to say."), paragraph(reason),
      circumstances(experiment));
  }
  return card("worth", TITLE, html("div", { class: "judgement" }, judgement(results)),
    controls?.form(["tolerance"], "Update", { tolerance }) ?? null,
    question.tolerance === undefined && note("This gap is only a starting point. ",
      controls ? "Set your own, in the units of your scores." : "Nobody has chosen it."),
    stakes(answer), circumstances(experiment));
}
