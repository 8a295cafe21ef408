// An experiment's state and counts, in the same words on the list, on its page and in a report.

import { html } from "./dom.js";
import { counted, significant, whole } from "./format.js";

/** @param {Standing} experiment */
export function isSpent({ budget_spent, max_rounds = null, rounds, voided }) {
  return budget_spent ?? (max_rounds !== null && rounds - voided >= max_rounds);
}

/**
 * A run's own account, where it has sent one, and else the schedule's.
 * @param {Experiment} experiment
 */
export function spending({ account, rounds, voided, spent = null, max_spend = null }) {
  return {
    trials: account?.trials ?? rounds - voided,
    spent: account?.spent ?? spent,
    limit: account?.max_spend ?? max_spend,
  };
}

/**
 * The recommender cannot know whether anyone still runs trials, only whether more may be drawn.
 * @param {Standing} experiment
 */
export function stateBadge(experiment) {
  const state = experiment.id === null ? "Waiting"
    : experiment.stopped ? "Stopped"
      : isSpent(experiment) ? "Budget spent" : "Open";
  return html("span", { class: state === "Open" ? "badge good" : "badge" }, state);
}

/**
 * Retired arms and voided trials are not counted. A failure is a result.
 * @param {Standing} experiment
 */
export function counts({ active_arms, feedback, rounds, voided }) {
  return [counted(active_arms, "arm"),
    rounds === 0 ? "No trials"
      : `Results for ${whole(feedback)} of ${counted(rounds - voided, "trial")}`];
}

/**
 * @param {Experiment} experiment
 * @param {Recommendation | null} answer
 */
export function facts(experiment, answer) {
  if (experiment.id === null) return stateBadge(experiment);
  const { arms, active_arms, voided, observations, max_rounds } = experiment;
  const { trials, limit } = spending(experiment);
  const spent = answer?.display.spent ?? null;
  return [stateBadge(experiment), [
    ...experiment.account === undefined ? counts(experiment)
      : [counted(active_arms, "arm"), `${counted(trials, "trial")} run`],
    answer?.failed ? `${whole(answer.failed)} failed` : null,
    arms > active_arms && `${whole(arms - active_arms)} retired`,
    voided > 0 && `${counted(voided, "trial")} voided`,
    observations ? `${counted(observations, "score")} from elsewhere` : null,
    max_rounds !== null && experiment.account === undefined &&
      `Budget of ${counted(max_rounds, "trial")}`,
    spent !== null && `Spent ${spent}${limit ? ` of ${significant(limit, 12)}` : ""}`,
    `${experiment.goal === "minimize" ? "Lower" : "Higher"} scores are better`,
  ].map((fact) => fact && html("span", {}, fact))];
}
