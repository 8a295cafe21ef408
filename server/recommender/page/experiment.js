// One experiment: lays out its cards and loads them.

import { ExperimentApi } from "./api.js";
import { announce, fill, html } from "./dom.js";
import { exportCard } from "./export.js";
import { counted, whole } from "./format.js";
import { glossary } from "./glossary.js";
import { pickCard, waitingCard } from "./pick.js";
import { attempt } from "./problem.js";
import { progressCard } from "./progress.js";
import { rankingCard } from "./ranking.js";
import { uncountedCard } from "./uncounted.js";
import { uploadCard } from "./upload.js";
import { button, card, note, stateBadge } from "./widgets.js";
import { worthCard } from "./worth.js";

const RANKING_ROWS = 100;

/** @param {Experiment} experiment */
function facts(experiment) {
  if (experiment.id === null) return stateBadge(experiment);
  const { active_arms, feedback, rounds, voided, max_rounds, goal } = experiment;
  return [stateBadge(experiment), [
    counted(active_arms, "candidate"),
    `${whole(feedback)} of ${counted(rounds - voided, "trial")} scored`,
    max_rounds !== null && `Budget of ${whole(max_rounds)}`,
    `${goal === "minimize" ? "Lower" : "Higher"} scores are better`,
  ].map((fact) => fact && html("span", {}, fact))];
}

/** @param {string[]} warnings */
function warningsCard(warnings) {
  return warnings.length > 0 && card("warnings", "Read with care",
    html("ul", {}, warnings.map((text) => html("li", {}, text))));
}

/**
 * @param {ExperimentApi} api
 * @param {Experiment} experiment
 * @returns {Promise<Content>}
 */
async function answerCards(api, experiment) {
  if (experiment.id === null) return waitingCard();
  const answer = await api.recommend({ top: RANKING_ROWS });
  const hasPick = answer.arm !== null;
  return [
    html("div", { class: "pair" },
      pickCard(experiment, answer), hasPick && worthCard(api, experiment, answer)),
    warningsCard(answer.warnings),
    hasPick && rankingCard(experiment, answer),
    hasPick && answer.feedback > 0 && progressCard(api, experiment, answer),
  ];
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export function experimentView(name, signal) {
  const summary = html("p", { class: "facts" });
  const results = html("div", { id: "results", class: "stack" }, note("Loading…"));
  let loading = new AbortController();
  signal.addEventListener("abort", () => loading.abort());

  async function load() {
    if (signal.aborted) return;
    loading.abort();
    loading = new AbortController();
    const api = new ExperimentApi(name, loading.signal);
    fill(summary);
    const experiment = await api.describe();
    fill(summary, facts(experiment));
    fill(results, await answerCards(api, experiment), uncountedCard(api, experiment));
    announce(`Results loaded, from ${counted(experiment.feedback, "score")}.`);
  }
  const refresh = () => attempt(results, load);
  refresh();

  // The files stand apart from the results, so that a token that may only add scores can do so.
  const files = new ExperimentApi(name, signal);
  return [
    html("a", { class: "back", href: "#/" }, "All experiments"),
    html("div", { class: "title-row" },
      html("h1", { class: "id", tabindex: -1 }, name), button("Refresh", refresh)),
    summary,
    html("div", { class: "stack" }, results,
      html("div", { class: "pair files" }, uploadCard(files, refresh), exportCard(files)),
      glossary()),
  ];
}
