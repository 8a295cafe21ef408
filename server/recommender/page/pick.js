// Says who the pick is, in a sentence.

import { html } from "./dom.js";
import { chance, counted, series, toStep, whole } from "./format.js";
import { scoreStep } from "./scale.js";
import { card, disclosure, headline, idText, note, paragraph } from "./widgets.js";

const MOST_NAMED = 5;
const LONG_NAME = 48;
const TITLE = "The pick";

/** @param {string} arm */
function pickName(arm) {
  return html("strong", { class: arm.length > LONG_NAME && "long" }, idText(arm));
}

/**
 * @param {string} label
 * @param {string} value
 */
function figure(label, value) {
  return html("div", {}, html("dt", {}, label), html("dd", {}, value));
}

/**
 * @param {Experiment} experiment
 * @param {Recommendation} answer
 */
function onePick({ goal, stopped }, { arms: [arm], ranking, feedback }) {
  const [{ estimate, lower, upper, probability_best, pulls }, rival = null] = ranking;
  const step = scoreStep(ranking);
  const claim = feedback === 0 ? "the first guess" : `the best pick${stopped ? "" : " so far"}`;
  return [
    headline(pickName(arm), ` is ${claim}.`),
    estimate !== null && paragraph(
      `Expect it to score about ${toStep(estimate, step)} on average`,
      goal === "minimize" && ", where lower is better",
      lower === null ? "." : `. There is a 90% chance that its true average is between ${
        toStep(lower, step)} and ${toStep(upper, step)}.`),
    feedback > 0 && pulls === 0 &&
      paragraph("It has no score of its own yet: this rests on what is known from elsewhere."),
    rival && paragraph("Next comes ", idText(rival.arm),
      `, whose chance of being the best is ${chance(rival.probability_best)}.`),
    html("dl", { class: "figures" },
      estimate !== null && figure("Estimated score", toStep(estimate, step)),
      probability_best !== null && figure("Chance it is the best", chance(probability_best)),
      figure("Its scored trials", whole(pulls))),
  ];
}

/**
 * @param {Experiment} experiment
 * @param {Recommendation} answer
 */
function severalPicks({ goal, stopped }, { arms, ranking, feedback }) {
  const size = whole(arms.length);
  const opening = feedback === 0 ? `The first guess at the best ${size} is `
    : `The best ${size} picks${stopped ? "" : " so far"} are `;
  const others = arms.length - MOST_NAMED;
  const named = arms.slice(0, MOST_NAMED).map(pickName);
  const picks = new Set(arms);
  const untried = ranking.filter((row) => picks.has(row.arm) && row.pulls === 0).length;
  return [
    headline(opening, series(others > 0 ? [...named, counted(others, "other")] : named), "."),
    paragraph(`They have the ${goal === "minimize" ? "lowest" : "highest"} estimated scores. ` +
      `The ranking gives each one’s chance of truly being among the best ${size}.`),
    feedback > 0 && untried > 0 && paragraph(
      `For ${whole(untried)} of them there is no score yet, only what is known from elsewhere.`),
    others > 0 && disclosure(`All ${size} picks`,
      html("ol", {}, arms.map((arm) => html("li", {}, idText(arm))))),
  ];
}

/**
 * @param {Experiment} experiment
 * @param {Recommendation} answer
 */
export function pickCard(experiment, answer) {
  if (answer.arm === null) {
    return card("pick", TITLE, headline("There is no pick yet."),
      paragraph(answer.feedback === 0 ? "No scores have come in. You can add some below."
        : "The scores so far do not point to any candidate."));
  }
  return card("pick", TITLE,
    answer.arms.length > 1 ? severalPicks(experiment, answer) : onePick(experiment, answer),
    answer.feedback === 0 &&
      note("No scores have come in, so this rests only on what the platform knew beforehand."));
}

/** For an experiment that is known only from its held rewards. */
export function waitingCard() {
  return card("pick", TITLE, headline("There is no pick yet."),
    paragraph("Scores have come in, but the schedule that says whose they are has not."));
}
