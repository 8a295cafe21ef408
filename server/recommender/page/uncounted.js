// Rewards that are stored but play no part in the answer: held ones and rejected ones.

import { fill, html } from "./dom.js";
import { ABSENT, counted, whole } from "./format.js";
import { attempt } from "./problem.js";
import { card, idText, note, table } from "./widgets.js";

const MOST_LISTED = 50;

const MEANINGS = {
  rejected: "A rejected score was held, and did not fit its trial when that arrived.",
  held: "A held score came before its trial did. It will count once the trial arrives, if it fits.",
};

/** @param {Reward} reward */
function cells({ round, task, arm, reward, reason }) {
  return [
    round === null ? ABSENT : whole(round),
    ...[task, arm].map((id) => (id === null ? ABSENT : idText(id))),
    String(reward),
    reason ?? "Waiting for its trial.",
  ];
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {keyof MEANINGS} status
 * @param {number} count
 */
function group(api, status, count) {
  if (count === 0) return null;
  const title = counted(count, `${status} score`);
  const place = html("div");
  attempt(place, async () => {
    const rewards = await api.rewards(status, MOST_LISTED);
    fill(place, table(title, ["Trial", "Task", "Candidate", "Score", "Why"], rewards.map(cells)));
  });
  return html("div", { class: "group" }, html("h3", {}, title),
    note(MEANINGS[status],
      count > MOST_LISTED && ` These are the first ${MOST_LISTED}; the export has all.`),
    place);
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {Experiment} experiment
 */
export function uncountedCard(api, { held, rejected }) {
  return held + rejected > 0 && card("uncounted", "Scores that do not count",
    group(api, "rejected", rejected), group(api, "held", held));
}
