// The pick, and how it compares with an arm that the reader names, such as the one in use today.

import { html } from "./dom.js";
import { whole } from "./format.js";
import { headed, paragraphs } from "./passage.js";
import { card, disclosure, figures, headline, idText, note, paragraph } from "./widgets.js";

const MOST_UNFOLDED = 5;
const TITLE = "The pick";

/** @param {Results} results */
export function pickCard({ answer: { display, threshold } }) {
  const { picks } = display;
  return card("pick", threshold === undefined ? TITLE : "Who passes", headed(display.pick),
    picks.length > MOST_UNFOLDED && disclosure(`All ${whole(picks.length)} picks`,
      html("ol", {}, picks.map((arm) => html("li", {}, idText(arm))))),
    display.figures.length > 0 && figures(display.figures));
}

/** For an experiment that is known only from its held scores. */
export function waitingCard() {
  return card("pick", TITLE, headline("There is no pick yet."),
    paragraph("Scores have come in, but the schedule that says whose they are has not."),
    note("If the experiment is already under way, check the spelling of its name."));
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function versusCard({ answer: { display: { versus }, feedback, ranking, threshold } },
  controls) {
  const mayAsk = controls !== null && feedback > 0 && ranking.length > 1 && !threshold;
  return (versus.length > 0 || mayAsk) && card("versus", "Is it worth switching?",
    versus.length > 0 ? paragraphs(versus)
      : note("Name an arm, such as the one that you use today."),
    controls?.form(["versus"], "Compare") ?? null);
}
