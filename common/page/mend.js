// Finds stored scores, and corrects or retracts them. What it shows is always read afresh.

import { fill, html } from "./dom.js";
import { scoreText, whole } from "./format.js";
import { attempt } from "./problem.js";
import { readNumber, readTrial, Unclear } from "./question.js";
import { button, card, field, form, idText, note, notice, paragraph } from "./widgets.js";

const MOST_LISTED = 20;

const STATUS_NOTES = {
  counted: "",
  held: " It is waiting for its trial.",
  rejected: " It was rejected, and does not count.",
  voided: " The platform voided the trial.",
  observed: " It came from elsewhere.",
};

/** @typedef {{round?: number, task?: string, arm?: string}} Sought */

/** @param {Reward} stored */
function description(stored) {
  const { round, task, arm, reward, answer, failed, status } = stored;
  return paragraph(round === null ? "The trial" : `Trial ${whole(round)}`,
    arm !== null && [" of ", idText(arm)], task !== null && [" on ", idText(task)],
    failed ? " failed" : (reward ?? answer ?? null) === null ? " has no score, or it was retracted"
      : [` has the ${reward === null ? "answer" : "score"} `,
        html("strong", {}, scoreText(stored))], ".", STATUS_NOTES[status]);
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {() => void} onChanged
 * @param {() => boolean} areScoresShares
 */
export function mendCard(api, onChanged, areScoresShares) {
  const [trial, task, arm] = ["trial", "sought-task", "sought-arm"].map((name) => html("input", {
    name, autocomplete: "off", autocapitalize: "none", inputmode: name === "trial" && "numeric",
  }));
  const outcome = html("div", { "aria-live": "polite", tabindex: -1 });

  /** Each step gets a place of its own, so a late reply about another trial is never seen. */
  function freshPlace() {
    const place = html("div", { class: "group" });
    fill(outcome, place);
    return place;
  }

  /**
   * A score from elsewhere stands in for a trial's, so it is found with that trial.
   * @param {Sought} sought
   * @returns {Promise<Reward[]>}
   */
  async function lookUp(sought) {
    const found = await api.rewards({ ...sought, limit: MOST_LISTED }, "mend");
    if (sought.round === undefined) return found;
    const own = found.find((stored) => stored.task !== null && stored.arm !== null);
    return [
      ...found.length > 0 ? found : [/** @type {Reward} */ (
        { round: sought.round, task: null, arm: null, reward: null, status: "counted" })],
      ...own ? await copiesOf(own) : []];
  }

  /** @param {RewardAddress} address */
  async function copiesOf(address) {
    return address.task === null || address.arm === null ? []
      : api.rewards({ task: address.task, arm: address.arm, status: "observed" }, "mend");
  }

  /**
   * @param {Reward} stored
   * @returns {HTMLElement}
   */
  function editor(stored) {
    const isAnswer = stored.answer !== undefined;
    const score = html("input", { name: "score", required: true, autocomplete: "off",
      value: isAnswer ? scoreText(stored) : stored.reward ?? "" });
    const trouble = html("div");
    const all = html("div", { class: "group" });
    /** @param {() => Promise<Content>} change which says what it did */
    const carryOut = (change) => attempt(trouble, async () => {
      const done = await change();
      outcome.focus();
      // Whatever else was listed may be out of date now.
      fill(all.isConnected ? freshPlace() : all, done);
      onChanged();
    }, { use: "mend" });
    const correct = () => carryOut(async () => {
      if (isAnswer) {
        await api.correct(stored, { answer: score.value });
        return notice("good", "The answer is corrected.");
      }
      const reward = readNumber(score.value, areScoresShares());
      await api.correct(stored, { reward });
      return notice("good", `The score is now ${reward}.`);
    });
    const fail = () => carryOut(async () => {
      await api.correct(stored, { failed: true });
      return notice("good", "The trial now counts as failed.");
    });
    const retract = () => carryOut(async () => {
      await api.retract(stored);
      const copies = await copiesOf(stored);
      return copies.length === 0 ? notice("good", "The score is retracted.")
        : [notice("caution", "The score is retracted, but one from elsewhere counts in its place."),
          copies.map(editor)];
    });
    fill(all, description(stored),
      form(correct, { class: "inline-form" },
        field(isAnswer ? "What it said" : "The right score", score),
        html("button", { class: "primary" }, "Correct"),
        !stored.failed && button("It failed", fail),
        (stored.reward !== null || isAnswer || stored.failed === true) &&
          button("Retract", retract)),
      trouble);
    return all;
  }

  /** @returns {Sought} */
  function typed() {
    const sought = {
      round: trial.value.trim() === "" ? undefined : readTrial(trial.value),
      task: task.value || undefined, arm: arm.value || undefined,
    };
    if (sought.round !== undefined) return { round: sought.round };
    if (sought.task ?? sought.arm) return sought;
    throw new Unclear("Give a trial’s number, or a task or an arm.");
  }

  function find() {
    const place = freshPlace();
    attempt(place, async () => {
      const found = await lookUp(typed());
      fill(place, found.length > 0 ? found.map(editor) : paragraph("There is no such score."),
        found.length >= MOST_LISTED && note(`These are the first ${MOST_LISTED}.`));
      place.querySelector("input")?.focus();
    }, { use: "mend" });
  }

  /** @param {Pick<RewardAddress, "round"> & Partial<RewardAddress>} address */
  function edit(address) {
    const hasNumber = address.round !== null;
    trial.value = String(address.round ?? "");
    task.value = hasNumber ? "" : address.task ?? "";
    arm.value = hasNumber ? "" : address.arm ?? "";
    find();
  }

  const finder = form(find, { class: "inline-form" }, field("Trial number", trial),
    field("Or its task", task), field("And arm", arm), html("button", {}, "Find"));
  // What was found holds only for what was sought.
  finder.addEventListener("input", freshPlace);
  return {
    element: card("mend", "Correct a score", finder, outcome),
    edit,
    /** @param {number} round */
    buttonFor: (round) => button(`Correct trial ${whole(round)}`, () => edit({ round })),
  };
}
