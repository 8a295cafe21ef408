// Scores that are stored but play no part in the answer: held ones and rejected ones.

import { fill, html } from "./dom.js";
import { ABSENT, counted, scoreText, whole } from "./format.js";
import { attempt } from "./problem.js";
import { button, card, idText, note, table } from "./widgets.js";

const MOST_LISTED = 50;

const MEANINGS = {
  rejected: "A rejected score was held, and did not fit its trial when that arrived.",
  held: "A held score came before its trial did. It will count once the trial arrives, if it fits.",
};

/**
 * @param {Reward} stored
 * @param {(stored: Reward) => void} edit
 */
function cells(stored, edit) {
  const { round, task, arm, reason } = stored;
  return [
    round === null ? ABSENT : whole(round),
    ...[task, arm].map((id) => (id === null ? ABSENT : idText(id))),
    scoreText(stored),
    reason ?? "Waiting for its trial.",
    button("Change", () => edit(stored)),
  ];
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {keyof MEANINGS} status
 * @param {number} count
 * @param {(stored: Reward) => void} edit
 */
function group(api, status, count, edit) {
  if (count === 0) return null;
  const title = counted(count, `${status} score`);
  const place = html("div");
  attempt(place, async () => {
    const rewards = await api.rewards({ status, limit: MOST_LISTED });
    fill(place, table(title, ["Trial", "Task", "Arm", "Score", "Why", "Correct or retract"],
      rewards.map((stored) => cells(stored, edit))));
  });
  return html("div", { class: "group" }, html("h3", {}, title),
    note(MEANINGS[status],
      count > MOST_LISTED && ` These are the first ${MOST_LISTED}; the export has all.`),
    place);
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {Experiment} experiment
 * @param {(stored: Reward) => void} edit
 */
export function uncountedCard(api, { held, rejected }, edit) {
  return held + rejected > 0 && card("uncounted", "Scores that do not count",
    group(api, "rejected", rejected, edit), group(api, "held", held, edit));
}
