// How the leader and the expected regret moved as scores came in.

import { html, svg } from "./dom.js";
import { ABSENT, counted, series, significant, toStep, whole } from "./format.js";
import { hasLeader } from "./reading.js";
import { Axis } from "./scale.js";
import { card, disclosure, idText, note, table } from "./widgets.js";

const MOST_LANES = 6;
const MOST_NAMED = 5;

/**
 * @param {string} title
 * @param {Content} summary
 * @param {Content} drawing which repeats the table of checkpoints, so screen readers skip it
 * @param {Axis} scores
 */
function chart(title, summary, drawing, scores) {
  const ruler = svg("svg", { class: "ruler" }, scores.ticks.filter(Number.isInteger).map((tick) =>
    svg("text", { x: scores.at(tick), y: 16, "text-anchor": "middle" }, whole(tick))));
  return html("div", { class: "chart" }, html("h3", {}, title), note(summary),
    html("div", { class: "drawing", "aria-hidden": "true" },
      drawing, ruler, html("p", { class: "axis-title" }, "Scores")));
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

  const drawing = svg("svg", { class: "regret" },
    regrets.ticks.map((tick) => svg("svg", { y: `${depth(tick)}%` },
      svg("line", { class: "grid", x1: 0, x2: "100%" }),
      svg("text", { x: -8, y: 4, "text-anchor": "end" }, toStep(tick, regrets.step)))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("polygon", { points: `${line} ${floor}` }), svg("polyline", { points: line })),
    points.map(({ feedback, regret }) =>
      svg("circle", { cx: scores.at(feedback), cy: `${depth(regret)}%`, r: 4 },
        svg("title", {}, `${significant(regret)} after ${counted(feedback, "score")}`))));
  const summary = `It was ${significant(first.regret)} a task after ` +
    `${counted(first.feedback, "score")}, and ${significant(last.regret)} ` +
    `after ${whole(last.feedback)}.`;
  return chart("Expected shortfall from the true best", summary, drawing, scores);
}

/** @param {Checkpoint[]} checkpoints */
function leadSummary(checkpoints) {
  const { arms } = checkpoints[checkpoints.length - 1];
  if (arms.length === 0) {
    return checkpoints.some((then) => then.arms.length > 0) ? "Nobody leads now: it is a tie."
      : "Nobody has led: it has been a tie throughout.";
  }
  const picks = new Set(arms);
  const since = checkpoints.map((then) => then.arms.length === picks.size &&
    then.arms.every((arm) => picks.has(arm))).lastIndexOf(false) + 1;
  if (since === checkpoints.length - 1) {
    return checkpoints[since - 1].arms.length > 0 ? "The lead changed at the latest checkpoint."
      : "Nobody led at the checkpoint before the latest.";
  }
  return [arms.length === 1 ? [idText(arms[0]), " has"] : `The same ${whole(arms.length)} have`,
    ` led at every checkpoint from ${counted(checkpoints[since].feedback, "score")} on.`];
}

/**
 * A dot at each checkpoint where `arm` led, joined to the one before if it led there too.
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
 * A lane for each arm that has led, the latest leaders first.
 * @param {Checkpoint[]} checkpoints
 * @param {Axis} scores
 */
function leaderChart(checkpoints, scores) {
  const leaders = [...new Set([...checkpoints].reverse().flatMap(({ arms }) => arms))];
  const unshown = leaders.length - MOST_LANES;
  const omission = unshown > 0 && ` The plot leaves out ${counted(unshown, "other leader")}.`;
  return chart("Who was leading", [leadSummary(checkpoints), omission],
    leaders.slice(0, MOST_LANES).map((arm) => lane(arm, checkpoints, scores)), scores);
}

/**
 * Only checkpoints that add scores are kept, and the last is the answer on show. Where nobody stood
 * above the rest, nobody led.
 * @param {Recommendation} answer
 * @param {Checkpoint[]} asked
 */
function milestones(answer, asked) {
  const earlier = asked.filter(({ feedback }, i) =>
    feedback < answer.feedback && feedback > (asked[i - 1]?.feedback ?? 0));
  return [...earlier, { ...answer, round: asked.at(-1)?.round ?? answer.rounds }]
    .map((then) => (hasLeader(then) ? then : { ...then, arms: [] }));
}

/** @param {string[]} arms */
function names(arms) {
  const others = arms.length - MOST_NAMED;
  return arms.length === 0 ? ABSENT : series(
    [...arms.slice(0, MOST_NAMED).map(idText), ...(others > 0 ? [counted(others, "other")] : [])]);
}

/**
 * @param {Results} results
 * @param {Checkpoint[]} asked
 */
export function progressCharts({ answer }, asked) {
  const checkpoints = milestones(answer, asked);
  if (checkpoints.length < 2) return note("This appears once more trials have been scored.");
  const scores = new Axis(0, answer.feedback, 5);
  const rows = checkpoints.map(({ round, feedback, arms, expected_regret }) =>
    [whole(round), whole(feedback), names(arms), significant(expected_regret)]);
  return [
    html("div", { class: "pair" },
      leaderChart(checkpoints, scores), regretChart(checkpoints, scores)),
    disclosure("The checkpoints as a table", table("Checkpoints",
      ["Up to trial number", "Scores", "Leading", "Expected shortfall"], rows)),
  ];
}

/** @param {Content[]} content */
export function progressCard(...content) {
  return card("progress", "How the answer has moved", content);
}
