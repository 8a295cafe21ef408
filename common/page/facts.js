// An experiment's state and counts, in the same words on the list, on its page and in a report.

import { html } from "./dom.js";
import { counted, money, whole } from "./format.js";

/** @param {Standing} experiment */
export function isSpent({ budget_spent, max_rounds = null, rounds, voided }) {
  return budget_spent ?? (max_rounds !== null && rounds - voided >= max_rounds);
}

/** @param {Standing} experiment */
export function stateBadge(experiment) {
  const state = experiment.id === null ? "Waiting"
    : experiment.stopped ? "Stopped"
      : isSpent(experiment) ? "Budget spent" : "Running";
  return html("span", { class: state === "Running" ? "badge good" : "badge" }, state);
}

/**
 * Retired candidates and cancelled trials are not counted.
 * @param {Standing} experiment
 */
export function counts({ active_arms, feedback, rounds, voided }) {
  return [counted(active_arms, "candidate"),
    `${whole(feedback)} of ${counted(rounds - voided, "trial")} scored`];
}

/** @param {Experiment} experiment */
export function facts(experiment) {
  if (experiment.id === null) return stateBadge(experiment);
  const { arms, active_arms, voided, observations, max_rounds, spent, max_spend } = experiment;
  return [stateBadge(experiment), [
    ...counts(experiment),
    arms > active_arms && `${whole(arms - active_arms)} retired`,
    voided > 0 && `${counted(voided, "trial")} cancelled`,
    observations ? `${counted(observations, "score")} from elsewhere` : null,
    max_rounds !== null && `Budget of ${counted(max_rounds, "trial")}`,
    typeof spent === "number" &&
      `Spent ${money(spent)}${max_spend ? ` of ${money(max_spend)}` : ""}`,
    `${experiment.goal === "minimize" ? "Lower" : "Higher"} scores are better`,
  ].map((fact) => fact && html("span", {}, fact))];
}
