// The ranking: a table that is also an interval plot, so a screen reader gets every number.

import { announce, fill, html, svg } from "./dom.js";
import { counted, whole } from "./format.js";
import { notes } from "./passage.js";
import { scoreAxis } from "./scale.js";
import { button, card, field, idText, legend, note } from "./widgets.js";

/** @typedef {import("./scale.js").Axis} Axis */
/** @typedef {{ row: RankedArm, place: number }} Placed */

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
/** A browser takes seconds over 10,000 rows, so a report lists the others only on request. */
const MOST_PLOTTED = 500;
const USUAL_REPORT_ROWS = 10000;
const DIAMOND = "M-4 0 0-4 4 0 0 4Z";
const ARROW_LEFT = "M8 0H0M4-3.5 0 0 4 3.5";
const ARROW_RIGHT = "M-8 0H0M-4-3.5 0 0-4 3.5";

/**
 * @param {string} x
 * @param {string} shape
 * @param {string} kind
 */
function shapeMark(x, shape, kind) {
  return svg("svg", { x, y: "50%" }, svg("path", { class: kind, d: shape }));
}

/**
 * @param {string} x1
 * @param {string} x2
 */
function intervalMark(x1, x2) {
  return svg("line", { class: "interval", x1, x2, y1: "50%", y2: "50%" });
}

/** @param {string} x */
function barMark(x) {
  return svg("line", { class: "threshold", x1: x, x2: x, y1: 0, y2: "100%" });
}

/** @param {string} cx */
function estimateMark(cx) {
  return svg("circle", { class: "estimate", cx, cy: "50%", r: 5 });
}

/**
 * One lucky score, or one hopeless arm, would squeeze every interval. So the axis ignores
 * them, and what lies off it becomes an arrow.
 * @param {RankedArm} row
 * @param {Axis} axis
 * @param {number | undefined} bar
 */
function plot({ estimate, lower, upper, observed_mean: observed }, axis, bar) {
  /** @param {number} value */
  const arrow = (value) => (value < axis.low ? ARROW_LEFT : ARROW_RIGHT);
  return svg("svg", { "aria-hidden": "true" },
    axis.ticks.map((tick) =>
      svg("line", { class: "grid", x1: axis.at(tick), x2: axis.at(tick), y1: 0, y2: "100%" })),
    lower !== null && upper !== null && lower <= axis.high && upper >= axis.low &&
      intervalMark(axis.at(lower), axis.at(upper)),
    bar !== undefined && estimate !== null && axis.holds(bar) && barMark(axis.at(bar)),
    estimate !== null && (axis.holds(estimate) ? estimateMark(axis.at(estimate))
      : shapeMark(axis.at(estimate), arrow(estimate), "far")),
    observed !== null &&
      shapeMark(axis.at(observed), axis.holds(observed) ? DIAMOND : arrow(observed), "observed"));
}

/**
 * @param {Recommendation} answer
 * @param {Placed[]} shown
 */
function rankingTable({ ranking, display, threshold }, shown) {
  const bar = threshold?.value;
  const axis = scoreAxis(display, [...shown.slice(0, MOST_PLOTTED).map(({ row }) => row),
    { lower: null, estimate: bar ?? null, upper: null }]);
  // Before the first score there are no units, and a ruler would invent some.
  if (ranking[0].estimate === null) axis.ticks = [];
  const picks = new Set(display.picks);
  const range = display.columns.findIndex(({ name }) => name === "range");
  const rangeOf = (/** @type {Placed} */ { place }) => display.rows[place - 1][range];

  /** @type {(placed: Placed, index: number) => HTMLElement} */
  const tableRow = ({ row, place }, index) => html("tr",
    { class: (picks.has(row.arm) || row.call === "pass") && "picked" },
    html("th", { scope: "row" }, html("div", { class: "arm" },
      html("span", { class: "place" }, whole(place)), idText(row.arm),
      picks.has(row.arm) && html("span", { class: "badge good" }, "Pick"))),
    html("td", { class: "plot" }, index < MOST_PLOTTED && plot(row, axis, bar),
      html("span", { class: "range" }, rangeOf({ row, place }))),
    display.rows[place - 1].map((text, column) => column !== range &&
      html("td", { class: "number", "data-heading": display.columns[column].heading }, text)));

  const table = html("table", { class: "ranking", "aria-labelledby": "ranking-title" },
    html("thead", {}, html("tr", {},
      html("th", { scope: "col" }, "Arm"),
      html("th", { scope: "col", class: "plot" },
        svg("svg", { "aria-hidden": "true" }, axis.labels(14)),
        html("span", { class: "range" }, display.columns[range].heading)),
      display.columns.map(({ heading }, column) => column !== range &&
        html("th", { scope: "col", class: "number" }, heading)))),
    html("tbody", {}, shown.map(tableRow)));
  const longest = shown.reduce((most, placed) => Math.max(most, rangeOf(placed).length), 12);
  table.style.setProperty("--range-characters", String(longest));
  return table;
}

/**
 * The first rows, with a search and a button for more.
 * @param {Results} results
 * @param {Placed[]} all
 * @param {Controls} controls
 */
function browser({ experiment, question, answer }, all, controls) {
  const few = answer.arms.length > MORE_ROWS ? FIRST_ROWS
    : Math.max(FIRST_ROWS, answer.arms.length + 2);
  const isCut = all.length < experiment.active_arms && question.max_price === undefined &&
    all.length > experiment.select;
  const total = isCut ? experiment.active_arms : all.length;
  let size = few;
  const search = html("input", { type: "search", name: "search", autocapitalize: "none" });
  const place = html("div");
  const coverage = note();
  const more = button("", () => resize(size + MORE_ROWS));
  const fewer = button("Show fewer", () => resize(few));

  function draw() {
    const sought = search.value.trim().toLowerCase();
    const found = all.filter(({ row }) => row.arm.toLowerCase().includes(sought));
    // A cheap pick may be far down the ranking.
    const shown = found.filter(({ row }, index) => index < size || row.arm === answer.arm);
    fill(place, shown.length > 0 && rankingTable(answer, shown));
    const among = isCut ? ` in the first ${whole(all.length)}` : "";
    fill(coverage, sought !== "" ? `${counted(found.length, "arm")} found${among}. `
      : shown.length < total && `The first ${whole(Math.min(size, total))} of ${whole(total)}. `,
    shown.length > 1 && "Where ranges overlap a lot, the order could still change.");
    fill(more, `Show ${whole(Math.min(found.length - size, MORE_ROWS))} more`);
    more.hidden = size >= found.length;
    fewer.hidden = size === few;
  }

  /** @param {number} rows */
  function resize(rows) {
    size = rows;
    draw();
    (more.hidden ? fewer : more).focus();
    announce(coverage.textContent ?? "");
  }

  search.addEventListener("input", ({ isTrusted }) => {
    size = few;
    draw();
    if (isTrusted) announce(coverage.textContent ?? "");
  });
  draw();
  return {
    search: all.length > few && html("div", { class: "inline-form" },
      field("Find an arm", search),
      isCut && button(`Load all ${whole(total)}`, controls.rankAll)),
    table: [place, html("div", { class: "title-row" }, coverage,
      html("div", { class: "inline-form" }, more, fewer))],
  };
}

/**
 * Every row, though a browser is spared the longest tables until the reader asks.
 * @param {Results} results
 * @param {Placed[]} all
 */
function wholeTable({ experiment, answer }, all) {
  const place = html("div", { class: "group" });
  const isCut = all.length >= USUAL_REPORT_ROWS && all.length < experiment.arms;
  fill(place, rankingTable(answer, all.slice(0, MOST_PLOTTED)),
    all.length > MOST_PLOTTED && [
      note(`The first ${whole(MOST_PLOTTED)} of ${whole(all.length)}.`),
      button("Show all", () => fill(place, rankingTable(answer, all)))]);
  return [place, isCut && note(`This report ranks ${whole(all.length)} of the ` +
    `${whole(experiment.arms)} arms. For more, write it with --top.`)];
}

/**
 * @param {Results} results
 * @param {Controls | null} controls without them, every row is shown
 */
export function rankingCard(results, controls) {
  const { experiment: { goal }, answer } = results;
  const all = answer.ranking.map((row, index) => ({ row, place: index + 1 }));
  const { search, table } = controls === null ? { search: null, table: wholeTable(results, all) }
    : browser(results, all, controls);
  return card("ranking", "Ranking",
    notes(answer.display.basis),
    search,
    answer.ranking[0].estimate !== null && legend([
      [estimateMark("50%"), "Estimate"], [intervalMark("15%", "85%"), "90% range"],
      [shapeMark("50%", DIAMOND, "observed"), "Average seen"],
      ...answer.threshold
        ? [/** @type {[SVGElement, string]} */ ([barMark("50%"), "The bar"])] : [],
    ], goal === "minimize" ? "← Better" : "Better →"),
    table);
}
