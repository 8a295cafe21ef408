// The ranking: a table that is also an interval plot, so a screen reader gets every number.

import { announce, fill, html, svg } from "./dom.js";
import { ABSENT, chance, counted, toStep, whole } from "./format.js";
import { Axis, extent, scoreStep } from "./scale.js";
import { button, card, idText, note } from "./widgets.js";

const FIRST_ROWS = 10;
const DIAMOND = "M-4 0 0-4 4 0 0 4Z";
const ARROW_LEFT = "M8 0H0M4-3.5 0 0 4 3.5";
const ARROW_RIGHT = "M-8 0H0M-4-3.5 0 0-4 3.5";

/**
 * @param {string} x
 * @param {string} shape
 */
function observedMark(x, shape) {
  return svg("svg", { x, y: "50%" }, svg("path", { class: "observed", d: shape }));
}

/**
 * @param {string} x1
 * @param {string} x2
 */
function intervalMark(x1, x2) {
  return svg("line", { class: "interval", x1, x2, y1: "50%", y2: "50%" });
}

/** @param {string} cx */
function estimateMark(cx) {
  return svg("circle", { class: "estimate", cx, cy: "50%", r: 5 });
}

/**
 * One lucky score would squeeze every interval, so the axis ignores observed means, and one that
 * lies off it becomes an arrow.
 * @param {RankedArm} row
 * @param {Axis} axis
 */
function plot({ estimate, lower, upper, observed_mean: observed }, axis) {
  const offShape = observed !== null && observed < axis.low ? ARROW_LEFT : ARROW_RIGHT;
  return svg("svg", { "aria-hidden": "true" },
    axis.ticks.map((tick) =>
      svg("line", { class: "grid", x1: axis.at(tick), x2: axis.at(tick), y1: 0, y2: "100%" })),
    lower !== null && upper !== null && intervalMark(axis.at(lower), axis.at(upper)),
    estimate !== null && estimateMark(axis.at(estimate)),
    observed !== null && observedMark(axis.at(observed),
      observed >= axis.low && observed <= axis.high ? DIAMOND : offShape));
}

/** @param {Axis} axis */
function ruler(axis) {
  const labels = axis.ticks.map((tick) => toStep(tick, axis.step));
  const stride = labels.some((label) => label.length > 7) ? 2 : 1;
  return svg("svg", { "aria-hidden": "true" }, axis.ticks.map((tick, i) => i % stride === 0 &&
    svg("text", { x: axis.at(tick), y: 14, "text-anchor": "middle" }, labels[i])));
}

/** @param {Experiment["goal"]} goal */
function legend(goal) {
  /** @type {(mark: Content, label: string) => HTMLElement} */
  const key = (mark, label) => html("li", {}, svg("svg", {}, mark), label);
  return html("ul", { class: "legend", "aria-hidden": "true" },
    key(estimateMark("50%"), "Estimate"),
    key(intervalMark("15%", "85%"), "90% range"),
    key(observedMark("50%", DIAMOND), "Average seen"),
    html("li", { class: "direction" }, goal === "minimize" ? "← Better" : "Better →"));
}

/**
 * @param {Recommendation} answer
 * @param {number} size the rows to show
 */
function rankingTable({ ranking, arms }, size) {
  const rows = ranking.slice(0, size);
  const { low, high } = extent(rows);
  const margin = (high - low) / 20;
  const axis = new Axis(low - margin, high + margin, 6);
  // Before the first score there are no units, and a ruler would invent some.
  if (rows[0].estimate === null) axis.ticks = [];
  const step = scoreStep(ranking);
  const picks = new Set(arms);
  /** @type {[heading: string, text: (row: RankedArm) => string][]} */
  const columns = [
    ["Estimate", (row) => toStep(row.estimate, step)],
    arms.length > 1
      ? [`Chance in best ${whole(arms.length)}`, (row) => chance(row.probability_selected)]
      : ["Chance best", (row) => chance(row.probability_best)],
    ["Trials", (row) => whole(row.pulls)],
    ["Average seen", (row) => toStep(row.observed_mean, step)],
  ];

  /** @type {(row: RankedArm, index: number) => HTMLElement} */
  const tableRow = (row, index) => {
    const range = row.lower === null ? ABSENT
      : `${toStep(row.lower, step)} to ${toStep(row.upper, step)}`;
    return html("tr", { class: picks.has(row.arm) && "picked" },
      html("th", { scope: "row" }, html("div", { class: "candidate" },
        html("span", { class: "place" }, whole(index + 1)), idText(row.arm),
        picks.has(row.arm) && html("span", { class: "badge good" }, "Pick"))),
      html("td", { class: "plot", title: range },
        plot(row, axis), html("span", { class: "unseen" }, range)),
      columns.map(([heading, text]) =>
        html("td", { class: "number", "data-heading": heading }, text(row))));
  };

  return html("table", { class: "ranking", "aria-labelledby": "ranking-title" },
    html("thead", {}, html("tr", {},
      html("th", { scope: "col" }, "Candidate"),
      html("th", { scope: "col", class: "plot" },
        html("span", { class: "unseen" }, "90% range"), ruler(axis)),
      columns.map(([heading]) => html("th", { scope: "col", class: "number" }, heading)))),
    html("tbody", {}, rows.map(tableRow)));
}

/**
 * @param {Experiment} experiment
 * @param {Recommendation} answer
 */
export function rankingCard({ goal, active_arms }, answer) {
  const all = answer.ranking.length;
  const few = Math.min(Math.max(FIRST_ROWS, answer.arms.length + 2), all);
  let size = few;
  const place = html("div");
  const coverage = note();
  const toggle = button("", () => {
    size = size === few ? all : few;
    draw();
    announce(`The ranking shows ${counted(size, "candidate")}.`);
  }, { hidden: few === all });

  function draw() {
    fill(place, rankingTable(answer, size));
    fill(coverage, size < active_arms && `The first ${whole(size)} of ${whole(active_arms)}. `,
      "Where ranges overlap a lot, the order could still change.");
    fill(toggle, size === few ? `Show ${whole(all - few)} more` : "Show fewer");
  }

  draw();
  return card("ranking", "Ranking", answer.ranking[0].estimate !== null && legend(goal), place,
    html("div", { class: "title-row" }, coverage, toggle));
}
