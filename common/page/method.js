// How a report's answer was reached, and what it takes for granted.

import { html } from "./dom.js";
import { series } from "./format.js";
import { glossary } from "./glossary.js";
import { card, definitions, idText, note } from "./widgets.js";

/** @type {Record<string, string>} */
const SCHEDULES = {
  auto: "The platform aimed the trials at the candidates that could be best, by what it knew.",
  optimal: "The platform gave each trial to the candidate whose features had most left to tell.",
  john: "The platform drew candidates at random, favouring those whose features tell most.",
  spanner: "The platform took turns among a few candidates whose features span the others’.",
  random: "The platform drew each candidate at random, with equal chances.",
  round_robin: "The platform gave every candidate its turn.",
};

/** @type {Record<string, string>} */
const ESTIMATORS = {
  bayes: `A Bayesian model combines the scores with what was known beforehand, and trusts that
    knowledge only as far as the scores bear it out. With many scores, an estimate comes to the
    candidate’s plain average.`,
  least_squares: `A linear regression of the scores on the candidates’ features. It assumes that
    the features explain all that differs between candidates.`,
  unbiased: `The scores are weighted by the known chances of their trials. It assumes that the
    features explain all that differs between candidates.`,
  empirical: "Each candidate’s plain average. Nothing that the platform knew plays a part.",
};

/** @param {Report} report */
function knowledge({ experiment: { kernel, prior }, asked }) {
  const known = [kernel !== "none" && "their features",
    prior !== null && "its own record of how they did"].filter(Boolean);
  if (known.length === 0) return "Nothing: every candidate started alike.";
  return ["Of the candidates, the platform had ", series(known), ".",
    new Map(asked).get("prior") === "none" && " Its record was left out of this answer."];
}

/** @param {Report} report */
function question({ asked }) {
  const parts = asked.filter(([name]) => name !== "top");
  return parts.length === 0 ? "Which is best, with no further conditions."
    : parts.map(([name, value]) => html("div", {},
      html("code", {}, `--${name.replaceAll("_", "-")}`),
      value !== "true" && [" ", idText(value)]));
}

/** @param {Report} report */
export function methodCard(report) {
  const { experiment, answer, asked } = report;
  return card("method", "Method and assumptions",
    definitions({
      "Who got each trial": [html("code", {}, experiment.schedule), ". ",
        SCHEDULES[experiment.schedule] ?? "",
        answer.revealed ? " Shortlists narrowed its choice." : " It was sent no score."],
      "What was known beforehand": knowledge(report),
      "How the estimates were made":
        [html("code", {}, answer.estimator), ". ", ESTIMATORS[answer.estimator] ?? "",
          new Map(asked).has("task_count") &&
            " The averages are over one fixed set of tasks, and say less of any others."],
      "What was asked": question(report),
    }),
    glossary(),
    note(`Written by blindpick ${report.version}, from revision ${experiment.revision} of the ` +
      `schedule ${experiment.id}. Its manual gives the model in full.`));
}
