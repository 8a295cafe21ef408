// How the pick and the expected regret moved as scores came in.

import { fill, html, svg } from "./dom.js";
import { ABSENT, counted, series, significant, whole } from "./format.js";
import { Axis } from "./scale.js";
import { card, disclosure, idText, note, table } from "./widgets.js";

const MOST_LANES = 6;
const MOST_NAMED = 5;

/**
 * @param {string} title
 * @param {Content} summary
 * @param {(frame: HTMLElement) => Content} drawing which screen readers skip, for the table
 * @param {Axis} scores
 */
function chart(title, summary, drawing, scores) {
  const frame = html("div", { class: "drawing", "aria-hidden": "true" });
  fill(frame, drawing(frame), svg("svg", { class: "ruler" }, scores.labels(16)),
    html("p", { class: "axis-title" }, "Scores"));
  return html("div", { class: "chart" }, html("h3", {}, title), note(summary), frame);
}

/**
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} scores
 */
function regretChart(checkpoints, scores) {
  const points = checkpoints.flatMap(({ feedback, expected_regret: regret }) =>
    (regret === null ? [] : { feedback, regret }));
  if (points.length < 2) return null;
  const [first, last] = [points[0], points[points.length - 1]];
  const regrets = new Axis(0, 1.1 * Math.max(...points.map((point) => point.regret)) || 1, 5);
  /** @param {number} regret */
  const depth = (regret) => 100 - regrets.position(regret);
  const line = points.map(({ feedback, regret }) => `${scores.position(feedback)},${depth(regret)}`)
    .join(" ");
  const floor = `${scores.position(last.feedback)},100 ${scores.position(first.feedback)},100`;

  /** @param {HTMLElement} frame */
  const drawing = (frame) => svg("svg", { class: "regret" }, regrets.gridFor(frame),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("polygon", { points: `${line} ${floor}` }), svg("polyline", { points: line })),
    points.map(({ feedback, regret }) =>
      svg("circle", { cx: scores.at(feedback), cy: `${depth(regret)}%`, r: 4 },
        svg("title", {}, `${significant(regret)} after ${counted(feedback, "score")}`))));
  const summary = `It was ${significant(first.regret)} a task after ` +
    `${counted(first.feedback, "score")}, and ${significant(last.regret)} ` +
    `after ${whole(last.feedback)}.`;
  return chart("Expected regret", summary, drawing, scores);
}

/** @param {Checkpoint[]} checkpoints */
function leadSummary(checkpoints) {
  const { arms } = checkpoints[checkpoints.length - 1];
  if (arms.length === 0) {
    return checkpoints.some((then) => then.arms.length > 0) ? "There is no pick now."
      : "There has been no pick at any checkpoint.";
  }
  const picks = new Set(arms);
  const since = checkpoints.map((then) => then.arms.length === picks.size &&
    then.arms.every((arm) => picks.has(arm))).lastIndexOf(false) + 1;
  if (since === checkpoints.length - 1) {
    return checkpoints[since - 1].arms.length > 0 ? "The pick changed at the latest checkpoint."
      : "There was no pick at the checkpoint before the latest.";
  }
  return [arms.length === 1 ? [idText(arms[0]), " has"] : `The same ${whole(arms.length)} have`,
    ` been picked at every checkpoint from ${counted(checkpoints[since].feedback, "score")} on.`];
}

/**
 * A dot at each checkpoint where `arm` was picked, joined to the one before if it was there too.
 * @param {string} arm
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} scores
 */
function lane(arm, checkpoints, scores) {
  const led = checkpoints.map(({ arms }) => arms.includes(arm));
  const middle = { y1: "50%", y2: "50%" };
  return html("div", { class: led[led.length - 1] ? "lane picked" : "lane" }, idText(arm),
    svg("svg", {}, svg("line", { class: "grid", x1: 0, x2: "100%", ...middle }),
      checkpoints.map(({ feedback }, i) => led[i] && svg("line", {
        class: "lead",
        x1: scores.at(led[i - 1] ? checkpoints[i - 1].feedback : feedback),
        x2: scores.at(feedback),
        ...middle,
      }))));
}

/**
 * A lane for each arm that has been picked, the latest first.
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} scores
 */
function leaderChart(checkpoints, scores) {
  const leaders = [...new Set([...checkpoints].reverse().flatMap(({ arms }) => arms))];
  const unshown = leaders.length - MOST_LANES;
  const omission = unshown > 0 && ` The plot leaves out ${counted(unshown, "earlier pick")}.`;
  return chart("Who was the pick", [leadSummary(checkpoints), omission],
    () => leaders.slice(0, MOST_LANES).map((arm) => lane(arm, checkpoints, scores)), scores);
}

/** @param {string[]} arms */
function names(arms) {
  const others = arms.length - MOST_NAMED;
  return arms.length === 0 ? ABSENT : series(
    [...arms.slice(0, MOST_NAMED).map(idText), ...(others > 0 ? [counted(others, "other")] : [])]);
}

/** @param {Checkpoint[]} checkpoints */
export function progressCharts(checkpoints) {
  if (checkpoints.length < 2) return note("This appears once more trials have been scored.");
  const scores = new Axis(0, checkpoints[checkpoints.length - 1].feedback || 1, 5);
  scores.ticks = scores.ticks.filter(Number.isInteger);
  const rows = checkpoints.map(({ round, feedback, arms, expected_regret }) =>
    [whole(round), whole(feedback), names(arms), significant(expected_regret)]);
  return [
    html("div", { class: "pair" },
      leaderChart(checkpoints, scores), regretChart(checkpoints, scores)),
    disclosure("The checkpoints as a table", table("Checkpoints",
      ["Up to trial number", "Scores", "Pick", "Expected regret"], rows)),
  ];
}

/** @param {Content[]} content */
export function progressCard(...content) {
  return card("progress", "How the answer has moved", content);
}
