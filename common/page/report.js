// Draws a report from the data that `blindpick report` put in the same file.

import { answerCards } from "./answer.js";
import { auditCard } from "./audit.js";
import { byId, fill, html } from "./dom.js";
import { facts } from "./facts.js";
import { methodCard } from "./method.js";
import { waitingCard } from "./pick.js";
import { progressCard, progressCharts } from "./progress.js";
import { revealedCard } from "./revealed.js";
import { card, note, notice } from "./widgets.js";

/**
 * @param {Report} report
 * @returns {Results}
 */
function resultsOf({ experiment, answer, asked }) {
  const given = new Map(asked);
  const question = {
    since: answer.since,
    include_voided: given.get("include_voided") !== "false",
    group: given.has("group")
      ? asked.filter(([name]) => name === "group").map(([, value]) => value) : undefined,
  };
  return { experiment, question, answer };
}

/** @param {Report} report */
function cards(report) {
  if (report.experiment.id === null) return waitingCard();
  const results = resultsOf(report);
  const { decision, ranking } = answerCards(results, null);
  const checkpoints = report.answer.checkpoints ?? [];
  return [
    !report.is_steady && notice("caution", "Scores were arriving while this was written",
      note("The counts above may differ a little from those that the answer rests on.")),
    ["failed", "steered"].includes(report.audit.verdict) && auditCard(report.audit),
    decision,
    ["passed", "unchecked"].includes(report.audit.verdict) && report.experiment.rounds > 0 &&
      auditCard(report.audit),
    report.notes.length > 0 && card("notes", "About this run",
      html("ul", {}, report.notes.map((text) => html("li", { class: "id" }, text)))),
    checkpoints.length > 1 && progressCard(progressCharts(checkpoints)),
    revealedCard(results, false),
    methodCard(report),
    ranking,
  ];
}

/** @type {Report} */
const data = JSON.parse(byId("data").textContent ?? "");
const written = new Date(1000 * data.written).toISOString().slice(0, 16).replace("T", " at ");
fill(byId("view"),
  html("h1", { class: "id" }, data.experiment.name),
  html("p", { class: "facts" }, facts(data.experiment, data.answer),
    html("span", {}, `Written on ${written} UTC`)),
  html("div", { id: "results", class: "stack" }, cards(data)));
