// Finds a stored score, and corrects or retracts it.

import { fill, html } from "./dom.js";
import { whole } from "./format.js";
import { attempt } from "./problem.js";
import { readNumber, readTrial } from "./question.js";
import { button, card, field, form, idText, notice, paragraph } from "./widgets.js";

const STATUS_NOTES = {
  counted: "",
  held: " It is waiting for its trial.",
  rejected: " It was rejected, and does not count.",
  voided: " The trial was cancelled, so it does not count.",
  observed: " It came from elsewhere.",
};

/** @typedef {Omit<Reward, "reward" | "reason"> & {reward: number | null}} Mendable */

/**
 * @param {number} round
 * @returns {Mendable}
 */
function unscored(round) {
  return { round, task: null, arm: null, reward: null, status: "counted" };
}

/** @param {Mendable} stored */
function description({ round, task, arm, reward, status }) {
  return paragraph(round === null ? "The trial" : `Trial ${whole(round)}`,
    arm !== null && [" of ", idText(arm)], task !== null && [" on ", idText(task)],
    reward === null ? " has no score, or it was retracted"
      : [" has the score ", html("strong", {}, String(reward))], ".", STATUS_NOTES[status]);
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {() => void} onChanged
 */
export function mendCard(api, onChanged) {
  const trial = html("input", { name: "trial", required: true, inputmode: "numeric" });
  const outcome = html("div", { "aria-live": "polite", tabindex: -1 });

  /** Each step gets a place of its own, so a late reply about another trial is never seen. */
  function freshPlace() {
    const place = html("div", { class: "group" });
    fill(outcome, place);
    return place;
  }

  /** @param {Mendable} stored */
  function editor(stored) {
    const score = html("input",
      { name: "score", required: true, autocomplete: "off", value: stored.reward ?? "" });
    const trouble = html("div");
    const all = html("div", { class: "group" });
    /** @param {() => Promise<string>} change which says what it did */
    const carryOut = (change) => attempt(trouble, async () => {
      const done = await change();
      outcome.focus();
      fill(all, notice("good", done));
      onChanged();
    }, { use: "mend" });
    const correct = () => carryOut(async () => {
      const reward = readNumber(score.value);
      await api.correct(stored, reward);
      return `The score is now ${reward}.`;
    });
    const retract = () => carryOut(async () => {
      await api.retract(stored);
      return `The score ${stored.reward} is retracted, and no longer counts.`;
    });
    fill(all, description(stored), stored.status !== "voided" && [
      form(correct, { class: "inline-form" }, field("The right score", score),
        html("button", { class: "primary" }, "Correct"),
        stored.reward !== null && button("Retract", retract)),
      trouble]);
    return all;
  }

  /** @param {Reward} stored */
  function edit(stored) {
    trial.value = String(stored.round ?? "");
    fill(freshPlace(), editor(stored));
    outcome.querySelector("input")?.focus();
  }

  function find() {
    const place = freshPlace();
    attempt(place, async () => {
      const round = readTrial(trial.value);
      const found = await api.rewards({ round }, "mend");
      fill(place, found.length > 0 ? found.map(editor) : editor(unscored(round)));
      place.querySelector("input")?.focus();
    }, { use: "mend" });
  }

  return {
    element: card("mend", "Correct a score",
      form(find, { class: "inline-form" },
        field("Trial number", trial), html("button", {}, "Find")),
      outcome),
    edit,
    /** @param {number} round */
    buttonFor: (round) => button(`Correct trial ${whole(round)}`, () => {
      trial.value = String(round);
      find();
    }),
  };
}
