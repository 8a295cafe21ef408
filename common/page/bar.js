// Asks who is above a bar, and hands over the ids of those who pass.

import { html } from "./dom.js";
import { whole } from "./format.js";
import { save } from "./save.js";
import { button, card, disclosure, idText, note, paragraph } from "./widgets.js";

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function barCard({ experiment, question, answer }, controls) {
  const passing = answer.threshold?.passing ?? [];
  const mayAsk = controls !== null && (answer.threshold !== undefined ||
    (answer.feedback > 0 && answer.estimator === "bayes" && question.good_enough === undefined));
  const download = () =>
    save(new Blob(passing.map((arm) => `${arm}\n`)), `${experiment.name}-passing.txt`);
  const title = `All that pass: ${whole(passing.length)}`;
  const list = html("ul", { class: "passing" }, passing.map((arm) => html("li", {}, idText(arm))));
  return (mayAsk || passing.length > 0) && card("bar", "Everyone above a bar",
    mayAsk && [
      note(answer.threshold === undefined ? "To keep every arm that is good enough, set a bar."
        : "Leave it empty to look for the best arm again."),
      controls.form(["threshold"], "Set the bar")],
    passing.length > 0 && [
      controls === null ? [paragraph(`${title}.`), list] : disclosure(title, list),
      mayAsk && html("div", { class: "inline-form" },
        button("Download those that pass", download))]);
}
