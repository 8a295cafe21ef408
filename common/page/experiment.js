// One experiment: loads an answer, and draws every card from it.

import { answerCards } from "./answer.js";
import { ExperimentApi, Problem } from "./api.js";
import { checkingCard } from "./checking.js";
import { controlsFor } from "./controls.js";
import { announce, fill, html, keepingInput } from "./dom.js";
import { exportCard } from "./export.js";
import { facts } from "./facts.js";
import { counted } from "./format.js";
import { glossary } from "./glossary.js";
import { mendCard } from "./mend.js";
import { isSameState, watchForNewer } from "./newer.js";
import { waitingCard } from "./pick.js";
import { attempt } from "./problem.js";
import { progressCard, progressCharts } from "./progress.js";
import { addressOf, leftOut, readAddress, readQuestion } from "./question.js";
import { revealedCard } from "./revealed.js";
import { uncountedCard } from "./uncounted.js";
import { uploadCard } from "./upload.js";
import { button, disclosure, note, notice, paragraph } from "./widgets.js";

/** Rows beyond the picks, until the reader asks for all. */
const RANKING_ROWS = 10000;
const MOST_TRIES = 3;

/**
 * The address's question. Whether "2%" can be read depends on the scores.
 * @param {ExperimentApi} api
 */
async function questionOfAddress(api) {
  const { parameters } = readAddress();
  const plain = readQuestion(parameters, false);
  return plain.unread.length === 0 ? plain : readQuestion(parameters,
    (await api.recommend({ top: 0, display: true })).display.are_scores_shares);
}

/**
 * An address may ask what this experiment cannot answer. Keeps each part that it can.
 * @param {ExperimentApi} api
 * @param {Question} asked
 */
async function answerablePart(api, asked) {
  /** @type {Question} */
  let question = {};
  const unread = [];
  for (const [part, value] of Object.entries(asked)) {
    try {
      await api.recommend({ ...question, [part]: value, top: 0 });
      question = { ...question, [part]: value };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      unread.push(leftOut(part, error.message));
    }
  }
  return { question, unread };
}

/**
 * @param {unknown} error
 * @returns {error is Problem}
 */
function isRefusal(error) {
  return error instanceof Problem && error.status === 422;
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
  for (let tries = 1; ; tries++) {
    const top = ranksAll ? experiment.arms : experiment.select + RANKING_ROWS;
    const answer = await api.recommend({ ...question, top, display: true });
    const after = await api.describe();
    if (isSameState(experiment, after)) return { experiment, question, answer };
    if (tries === MOST_TRIES) {
      // Scores keep coming. The answer's own counts are the ones that go with it.
      const countsAll = !(question.since || after.voided || after.observations);
      const feedback = countsAll ? answer.feedback : experiment.feedback;
      const counts = { feedback, rounds: answer.rounds };
      return { experiment: { ...experiment, ...counts }, question, answer };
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
  const recent = disclosure("If arms have changed", controls.form(["since"], "Recount"));
  recent.open = results.question.since !== undefined;
  // The checkpoints follow a pick, and a bar has none.
  if (results.answer.threshold !== undefined) return recent;
  const place = html("div", { class: "stack" }, note("Looking back over the trials…"));
  attempt(place, async () => {
    const { checkpoints = [] } =
      await api.recommend({ ...results.question, top: 0, checkpoints: true });
    fill(place, progressCharts(checkpoints));
  });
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
  const mend = mendCard(files, refresh, () => areScoresShares);
  const checking = checkingCard(files, refresh);
  const newer = watchForNewer(files, refresh);
  /** @type {Question | null} null until the address has been answered */
  let question = null;
  let areScoresShares = false;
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
    return [decision, ranking, arm !== null && feedback > 0 && lookBack(api, results, controls),
      revealedCard(results, true)];
  }

  /**
   * @param {Question} asked
   * @param {string[]} unread
   */
  async function ask(asked, unread = []) {
    signal.throwIfAborted();
    if (pending !== shown) pending.abort();
    const loading = pending = new AbortController();
    const api = new ExperimentApi(name, loading.signal);
    const results = await loadResults(api, asked, ranksAll);
    shown.abort();
    shown = loading;
    question = asked;
    areScoresShares = results.answer?.display.are_scores_shares ?? false;
    history.replaceState(null, "", addressOf(name, question));
    fill(summary, facts(results.experiment, results.answer));
    // First, so that the next task to check is not queued behind the checkpoints.
    checking.show(question, results.answer?.checking);
    keepingInput(cards, () => fill(cards,
      unread.map((reason) => notice("bad", reason)),
      results.answer === null ? waitingCard() : cardsOf(api, results),
      uncountedCard(api, results.experiment, mend.edit)));
    newer.showing(results.experiment);
    const { feedback } = results.answer ?? results.experiment;
    announce(`Results loaded, from ${counted(feedback, "score")}. ${
      cards.querySelector(".judgement")?.textContent ?? ""}`);
  }

  async function askAgain() {
    const asked = question === null ? await questionOfAddress(files) : { question, unread: [] };
    await ask(asked.question, asked.unread).catch(async (error) => {
      if (!isRefusal(error)) throw error;
      const rest = await answerablePart(files, asked.question);
      await ask(rest.question, [...asked.unread, ...rest.unread]);
    });
  }

  function refresh() {
    attempt(cards, () => askAgain().catch((error) => {
      if (error instanceof Problem) {
        fill(summary);
        newer.showing(null);
      }
      throw error;
    }), { wayToAdd: paragraph("If it may add scores, use “Add scores” below.") });
  }
  refresh();

  return [
    html("a", { class: "back", href: "#/" }, "All experiments"),
    html("div", { class: "title-row" },
      html("h1", { class: "id", tabindex: -1 }, name), button("Refresh", refresh)),
    summary, newer.element,
    html("div", { class: "stack" }, checking.element, cards,
      html("div", { class: "pair files" }, uploadCard(files, refresh),
        html("div", { class: "stack" }, mend.element, exportCard(files))),
      html("div", { id: "glossary" }, disclosure("What these numbers mean", glossary()))),
  ];
}
