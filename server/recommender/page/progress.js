// How the leader and the expected regret moved over the rounds.

import { loadCheckpoints } from "./checkpoints.js";
import { fill, html, svg } from "./dom.js";
import { ABSENT, counted, series, significant, toStep, whole } from "./format.js";
import { attempt } from "./problem.js";
import { Axis } from "./scale.js";
import { card, disclosure, idText, note, table } from "./widgets.js";

const MOST_LANES = 6;

/**
 * @param {string} title
 * @param {Content} summary
 * @param {Content} drawing which repeats the table of checkpoints, so screen readers skip it
 * @param {Axis} rounds
 */
function chart(title, summary, drawing, rounds) {
  const ruler = svg("svg", { class: "ruler" }, rounds.ticks.filter(Number.isInteger).map((tick) =>
    svg("text", { x: rounds.at(tick), y: 16, "text-anchor": "middle" }, whole(tick))));
  return html("div", { class: "chart" }, html("h3", {}, title), note(summary),
    html("div", { class: "drawing", "aria-hidden": "true" },
      drawing, ruler, html("p", { class: "axis-title" }, "Trials")));
}

/**
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} rounds
 */
function regretChart(checkpoints, rounds) {
  const points = checkpoints.flatMap(({ round, expected_regret: regret }) =>
    (regret === null ? [] : { round, regret }));
  if (points.length < 2) return null;
  const [first, last] = [points[0], points[points.length - 1]];
  const regrets = new Axis(0, 1.1 * Math.max(...points.map((point) => point.regret)) || 1, 5);
  /** @param {number} regret */
  const depth = (regret) => 100 - regrets.position(regret);
  const line = points.map(({ round, regret }) => `${rounds.position(round)},${depth(regret)}`)
    .join(" ");
  const floor = `${rounds.position(last.round)},100 ${rounds.position(first.round)},100`;

  const drawing = svg("svg", { class: "regret" },
    regrets.ticks.map((tick) => svg("svg", { y: `${depth(tick)}%` },
      svg("line", { class: "grid", x1: 0, x2: "100%" }),
      svg("text", { x: -8, y: 4, "text-anchor": "end" }, toStep(tick, regrets.step)))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("polygon", { points: `${line} ${floor}` }), svg("polyline", { points: line })),
    points.map(({ round, regret }) =>
      svg("circle", { cx: rounds.at(round), cy: `${depth(regret)}%`, r: 4 },
        svg("title", {}, `${significant(regret)} after ${counted(round, "trial")}`))));
  const summary = `It was ${significant(first.regret)} a task after ` +
    `${counted(first.round, "trial")}, and ${significant(last.regret)} after ${whole(last.round)}.`;
  return chart("Expected shortfall from the true best", summary, drawing, rounds);
}

/** @param {Checkpoint[]} checkpoints */
function leadSummary(checkpoints) {
  const { arms } = checkpoints[checkpoints.length - 1];
  const picks = new Set(arms);
  const held = checkpoints.map((then) =>
    then.arms.length === picks.size && then.arms.every((arm) => picks.has(arm)));
  const since = held.lastIndexOf(false) + 1;
  if (since === checkpoints.length - 1) return "The lead changed at the latest checkpoint.";
  return [arms.length === 1 ? [idText(arms[0]), " has"] : `The same ${whole(arms.length)} have`,
    ` led at every checkpoint since trial ${whole(checkpoints[since].round)}.`];
}

/**
 * A dot at each checkpoint where `arm` led, joined to the one before if it led there too.
 * @param {string} arm
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} rounds
 */
function lane(arm, checkpoints, rounds) {
  const led = checkpoints.map(({ arms }) => arms.includes(arm));
  const middle = { y1: "50%", y2: "50%" };
  return html("div", { class: led[led.length - 1] ? "lane picked" : "lane" }, idText(arm),
    svg("svg", {}, svg("line", { class: "grid", x1: 0, x2: "100%", ...middle }),
      checkpoints.map(({ round }, i) => led[i] && svg("line", {
        class: "lead",
        x1: rounds.at(led[i - 1] ? checkpoints[i - 1].round : round),
        x2: rounds.at(round),
        ...middle,
      }))));
}

/**
 * A lane for each arm that has led, the latest leaders first.
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} rounds
 */
function leaderChart(checkpoints, rounds) {
  const leaders = [...new Set([...checkpoints].reverse().flatMap(({ arms }) => arms))];
  const unshown = leaders.length - MOST_LANES;
  const omission = unshown > 0 && ` The plot leaves out ${counted(unshown, "other leader")}.`;
  return chart("Who was leading", [leadSummary(checkpoints), omission],
    leaders.slice(0, MOST_LANES).map((arm) => lane(arm, checkpoints, rounds)), rounds);
}

/** @param {Checkpoint[]} checkpoints */
function charts(checkpoints) {
  if (checkpoints.length < 2) return note("This appears once more trials have been scored.");
  const rounds = new Axis(0, checkpoints[checkpoints.length - 1].round, 5);
  const rows = checkpoints.map(({ round, feedback, arms, expected_regret }) =>
    [whole(round), whole(feedback), arms.length > 0 ? series(arms.map(idText)) : ABSENT,
      significant(expected_regret)]);
  return [
    html("div", { class: "pair" },
      leaderChart(checkpoints, rounds), regretChart(checkpoints, rounds)),
    disclosure("The checkpoints as a table",
      table("Checkpoints", ["After trial", "Scores", "Leading", "Expected shortfall"], rows)),
  ];
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {Experiment} experiment
 * @param {Recommendation} answer
 */
export function progressCard(api, experiment, answer) {
  const place = html("div", { class: "stack" }, note("Looking back over the trials…"));
  attempt(place, async () => {
    fill(place, charts(await loadCheckpoints(api, experiment.rounds, answer.feedback)));
  });
  return card("progress", "How the answer has moved", place);
}
