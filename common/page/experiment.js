// One experiment: loads an answer, and draws every card from it.

import { answerCards } from "./answer.js";
import { ExperimentApi, Problem } from "./api.js";
import { loadCheckpoints } from "./checkpoints.js";
import { controlsFor } from "./controls.js";
import { announce, fill, html, keepingFocus } from "./dom.js";
import { exportCard } from "./export.js";
import { facts } from "./facts.js";
import { counted } from "./format.js";
import { glossary } from "./glossary.js";
import { mendCard } from "./mend.js";
import { isSameState, watchForNewer } from "./newer.js";
import { waitingCard } from "./pick.js";
import { attempt } from "./problem.js";
import { progressCard, progressCharts } from "./progress.js";
import { addressOf, readAddress } from "./question.js";
import { startingTolerance } from "./scale.js";
import { uncountedCard } from "./uncounted.js";
import { uploadCard } from "./upload.js";
import { button, disclosure, note, notice, paragraph } from "./widgets.js";
import { inOwnWords } from "./words.js";

/** Rows beyond the picks, until the reader asks for all. */
const RANKING_ROWS = 10000;
const MOST_TRIES = 3;

/**
 * @param {ExperimentApi} api
 * @param {Question} question
 */
async function toleranceFor(api, question) {
  if (question.tolerance !== undefined) return question.tolerance;
  const { ranking } = await api.recommend({ ...question, top: 10 });
  return ranking.length > 0 ? startingTolerance(ranking) : 0;
}

/**
 * One reply has every figure of the answer. The experiment's counts come from another, so where
 * something changes between the two, both are asked for again.
 * @param {ExperimentApi} api
 * @param {Question} question
 * @param {boolean} ranksAll
 * @returns {Promise<Results | { experiment: Experiment, answer: null }>}
 */
async function loadResults(api, question, ranksAll) {
  let experiment = await api.describe();
  if (experiment.id === null) return { experiment, answer: null };
  const tolerance = await toleranceFor(api, question);
  for (let tries = 1; ; tries++) {
    const top = ranksAll ? experiment.arms : experiment.select + RANKING_ROWS;
    const answer = await api.recommend({ ...question, tolerance, top });
    const after = await api.describe();
    if (isSameState(experiment, after)) return { experiment, question, tolerance, answer };
    if (tries === MOST_TRIES) {
      // Scores keep coming. The answer's own counts are the ones that go with it.
      const countsAll = !(question.since || question.include_voided || after.observations);
      const feedback = countsAll ? answer.feedback : experiment.feedback;
      const counts = { feedback, rounds: answer.rounds };
      return { experiment: { ...experiment, ...counts }, question, tolerance, answer };
    }
    experiment = after;
  }
}

/**
 * @param {ExperimentApi} api
 * @param {Results} results
 * @param {Controls} controls
 */
function lookBack(api, results, controls) {
  const place = html("div", { class: "stack" }, note("Looking back over the trials…"));
  attempt(place, async () =>
    fill(place, progressCharts(results, await loadCheckpoints(api, results))));
  const recent = disclosure("If candidates have changed", controls.form(["since"], "Recount"));
  recent.open = results.question.since !== undefined;
  return progressCard(place, recent);
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export function experimentView(name, signal) {
  const summary = html("p", { class: "facts" });
  const cards = html("div", { id: "results", class: "stack" }, note("Loading…"));
  // The files stand apart from the results, so that a token that may only add scores can do so.
  const files = new ExperimentApi(name, signal);
  const mend = mendCard(files, refresh);
  const newer = watchForNewer(files, refresh);
  let { question, unread } = readAddress();
  let ranksAll = false;
  // What is on show goes on loading until another answer is there to replace it.
  let [pending, shown] = [new AbortController(), new AbortController()];
  signal.addEventListener("abort", () => [pending, shown].forEach((one) => one.abort()));

  /**
   * @param {ExperimentApi} api
   * @param {Results} results
   */
  function cardsOf(api, results) {
    const controls = controlsFor(results, ask, {
      mendButton: mend.buttonFor,
      rankAll() {
        ranksAll = true;
        refresh();
      },
    });
    const { decision, ranking } = answerCards(results, controls);
    const { arm, feedback } = results.answer;
    return [decision, ranking, arm !== null && feedback > 0 && lookBack(api, results, controls)];
  }

  /** @param {Question} asked */
  async function ask(asked) {
    signal.throwIfAborted();
    if (pending !== shown) pending.abort();
    const loading = pending = new AbortController();
    const api = new ExperimentApi(name, loading.signal);
    const results = await loadResults(api, asked, ranksAll);
    shown.abort();
    shown = loading;
    question = Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined));
    history.replaceState(null, "", addressOf(name, question));
    fill(summary, facts(results.experiment));
    keepingFocus(cards, () => fill(cards,
      unread.map((reason) => notice("bad", reason)),
      results.answer === null ? waitingCard() : cardsOf(api, { ...results, question }),
      uncountedCard(api, results.experiment, mend.edit)));
    unread = [];
    newer.showing(results.experiment);
    const { feedback } = results.answer ?? results.experiment;
    announce(`Results loaded, from ${counted(feedback, "score")}. ${
      cards.querySelector(".judgement")?.textContent ?? ""}`);
  }

  function refresh() {
    attempt(cards, () => ask(question).catch((error) => {
      // An address may ask what this experiment cannot answer.
      if (error instanceof Problem && error.status === 422 && Object.keys(question).length > 0) {
        unread = [`What the address asked was left out. ${inOwnWords(error.message)}`];
        return ask({});
      }
      if (error instanceof Problem) {
        fill(summary);
        newer.showing(null);
      }
      throw error;
    }), { wayToAdd: paragraph("Use “Add scores” below.") });
  }
  refresh();

  return [
    html("a", { class: "back", href: "#/" }, "All experiments"),
    html("div", { class: "title-row" },
      html("h1", { class: "id", tabindex: -1 }, name), button("Refresh", refresh)),
    summary, newer.element,
    html("div", { class: "stack" }, cards,
      html("div", { class: "pair files" }, uploadCard(files, refresh),
        html("div", { class: "stack" }, mend.element, exportCard(files))),
      html("div", { id: "glossary" }, disclosure("What these numbers mean", glossary()))),
  ];
}
