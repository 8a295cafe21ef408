// How a report's answer was reached, and what it takes for granted.

import { html } from "./dom.js";
import { series } from "./format.js";
import { glossary } from "./glossary.js";
import { card, definitions, idText, note } from "./widgets.js";

/** @type {Record<string, string>} */
const SCHEDULES = {
  auto: "The platform aimed the trials at the arms that could be best, by what was known.",
  optimal: "The platform gave each trial to the arm whose features had most left to tell.",
  john: "The platform drew arms at random, favouring those whose features tell most.",
  spanner: "The platform took turns among a few arms whose features span the others’.",
  random: "The platform drew each arm at random, with equal chances.",
  round_robin: "The platform gave every arm its turn.",
};

/** @type {Record<string, string>} */
const ESTIMATORS = {
  bayes: `A Bayesian model combines the scores with what was known beforehand, and trusts that
    knowledge only as far as the scores bear it out. With many scores, an estimate comes to the
    arm’s plain average.`,
  least_squares: `A linear regression of the scores on the arms’ features. It assumes that
    the features explain all that differs between arms.`,
  unbiased: `The scores are weighted by the known chances of their trials. It assumes that the
    features explain all that differs between arms.`,
  empirical: "Each arm’s plain average. Nothing that was known beforehand plays a part.",
};

const GRADING = `An answer scores 1 or 0 where its task was checked. Elsewhere it scores its chance
  of being right, going by who agreed with it and how often they are right.`;

/** @param {Report} report */
function assignment({ experiment: { rounds, schedule }, answer }) {
  if (rounds === 0) return "The platform chose none. Any scores are from elsewhere.";
  return [html("code", {}, schedule), ". ", SCHEDULES[schedule] ?? "",
    answer.revealed !== undefined && " Shortlists narrowed its choice."];
}

/** @param {Report} report */
function knowledge({ experiment: { kernel, prior }, asked }) {
  const known = [kernel !== "none" && "their features",
    prior?.from_history === true && "a history of their scores",
    prior?.from_prior_mean === true && "a prior mean for each"].filter(Boolean);
  if (known.length === 0) return "Nothing: every arm started alike.";
  return ["Of the arms: ", series(known), ".",
    new Map(asked).get("prior") === "none" && " This answer uses no history or prior mean."];
}

/** @param {Report} report */
function question({ asked }) {
  const parts = asked.filter(([name]) => name !== "top");
  return parts.length === 0 ? "Which is best, with no further conditions."
    : parts.map(([name, value]) => html("div", {}, html("code", {}, name), " = ", idText(value)));
}

/** @param {Report} report */
export function methodCard(report) {
  const { experiment, answer } = report;
  return card("method", "Method and assumptions",
    definitions({
      "Who got each trial": assignment(report),
      "What was known beforehand": knowledge(report),
      "How the estimates were made":
        [html("code", {}, answer.estimator), ". ", ESTIMATORS[answer.estimator] ?? ""],
      "What was asked": question(report),
      ...answer.checking !== undefined && { "How answers were scored": GRADING },
    }),
    glossary(),
    note(`Written by blindpick ${report.version}, from revision ${experiment.revision} of the ` +
      `schedule ${experiment.id}. Its manual gives the model in full.`));
}
