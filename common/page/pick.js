// Says who the pick is, in a sentence.

import { html } from "./dom.js";
import { chance, counted, money, series, significant, toStep, whole } from "./format.js";
import { areScoresEqual, findingOf, hasLeader, isByValue, rowOfPick } from "./reading.js";
import { scoreStep } from "./scale.js";
import { card, disclosure, figures, headline, idText, note, paragraph } from "./widgets.js";

const MOST_NAMED = 5;
const LONG_NAME = 48;
const TITLE = "The pick";

/** @param {string} arm */
function pickName(arm) {
  return html("strong", { class: arm.length > LONG_NAME && "long" }, idText(arm));
}

/**
 * "a, b and 3 others".
 * @param {Content[]} names
 * @param {number} count how many there are in all
 */
function someOf(names, count) {
  const named = names.slice(0, MOST_NAMED);
  return series(count > named.length ? [...named, counted(count - named.length, "other")] : named);
}

/** @param {Results} results */
function claim({ experiment, question, answer }) {
  if (answer.feedback === 0) return "the first guess";
  if (answer.good_enough?.found) return "the cheapest that is good enough";
  const limit = question.max_price === undefined ? "" : ` for up to ${money(question.max_price)}`;
  return `the best ${isByValue(answer) ? "value" : "pick"}${limit}${
    experiment.stopped ? "" : " so far"}`;
}

/** @param {Results} results */
function onePick(results) {
  const { experiment: { goal }, answer } = results;
  const { ranking, feedback, good_enough: enough } = answer;
  const { arm, estimate, lower, upper, probability_best, pulls, price } = rowOfPick(answer);
  const rival = ranking.find((row) => row.arm !== arm) ?? null;
  const step = scoreStep(ranking);
  /** @type {[string, string | false][]} */
  const items = [
    ["Estimated score", estimate !== null && toStep(estimate, step)],
    ["Price", typeof price === "number" && money(price)],
    enough?.found ? ["Chance it is good enough", chance(enough.probability)]
      : ["Chance it is the best", probability_best !== null && chance(probability_best)],
    ["Its scored trials", whole(pulls)],
  ];
  return [
    headline(pickName(arm), ` is ${claim(results)}.`),
    estimate !== null && paragraph(
      `Expect it to score about ${toStep(estimate, step)} on average`,
      goal === "minimize" && ", where lower is better",
      lower === null ? "." : `. There is a 90% chance that its true average is between ${
        toStep(lower, step)} and ${toStep(upper, step)}.`),
    enough?.found === true &&
      paragraph(`Good enough means within ${significant(enough.gap, 15)} of the true best.`),
    feedback > 0 && pulls === 0 &&
      paragraph("It has no score of its own yet: this rests on what is known from elsewhere."),
    rival && paragraph(arm === ranking[0].arm ? "Next comes " : "The ranking is led by ",
      idText(rival.arm), typeof rival.price === "number" && `, at a price of ${money(rival.price)}`,
      rival.probability_best !== null &&
        `, whose chance of being the best is ${chance(rival.probability_best)}`, "."),
    figures(items.flatMap(([label, value]) => (value === false ? [] : [[label, value]]))),
  ];
}

/** @param {Results} results */
function severalPicks({ experiment: { goal, stopped }, answer }) {
  const { arms, ranking, feedback, tied = 0 } = answer;
  const size = whole(arms.length);
  const opening = feedback === 0 ? `The first guess at the best ${size} is `
    : `The best ${size} picks${stopped ? "" : " so far"} are `;
  const picks = new Set(arms);
  const untried = ranking.filter((row) => picks.has(row.arm) && row.pulls === 0).length;
  const merit = isByValue(answer) ? "best value for their prices"
    : `${goal === "minimize" ? "lowest" : "highest"} estimated scores`;
  return [
    headline(opening, someOf(arms.slice(0, MOST_NAMED).map(pickName), arms.length), "."),
    paragraph(`They have the ${merit}. ` +
      `The ranking gives each one’s chance of truly being among the best ${size}.`),
    tied > 0 && paragraph("The last place is a tie, so some that were left out would do as well."),
    feedback > 0 && untried > 0 && paragraph(
      `For ${whole(untried)} of them there is no score yet, only what is known from elsewhere.`),
    arms.length > MOST_NAMED && disclosure(`All ${size} picks`,
      html("ol", {}, arms.map((arm) => html("li", {}, idText(arm))))),
  ];
}

/** @param {Recommendation} answer */
function tie(answer) {
  const { arms, tied = 0 } = answer;
  const level = (findingOf(answer, "tie")?.arms ?? arms).map(idText);
  return [
    headline("It is a tie."),
    areScoresEqual(answer) && paragraph("Every score so far is the same."),
    tied > 0 ? paragraph("Nothing yet separates ", someOf(level, tied + 1), ".")
      : paragraph("Going by what else is known, the first guess is ",
        someOf(arms.map(idText), arms.length), "."),
  ];
}

/** @param {Results} results */
export function pickCard(results) {
  const { answer } = results;
  if (answer.arm === null) {
    return card("pick", TITLE, headline("There is no pick yet."), paragraph(
      findingOf(answer, "no_arms") ? "No candidate is left to choose from."
        : answer.feedback === 0 ? "No scores have come in."
          : "The scores so far do not point to any candidate."));
  }
  const isSet = answer.arms.length > 1;
  const isTie = answer.ranking.length > answer.arms.length &&
    (isSet ? areScoresEqual(answer) : !hasLeader(answer));
  return card("pick", TITLE,
    isTie ? tie(answer) : (isSet ? severalPicks : onePick)(results),
    answer.feedback === 0 &&
      note("No scores have come in, so this rests only on what the platform knew beforehand."));
}

/** For an experiment that is known only from its held rewards. */
export function waitingCard() {
  return card("pick", TITLE, headline("There is no pick yet."),
    paragraph("Scores have come in, but the schedule that says whose they are has not."),
    note("If the experiment is already under way, check the spelling of its name."));
}
