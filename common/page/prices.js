// Score against price, with the frontier: the candidates that no cheaper one beats.

import { html, svg } from "./dom.js";
import { ABSENT, counted, money, toStep, whole } from "./format.js";
import { isPriced } from "./reading.js";
import { Axis, PriceAxis, scoreAxis, scoreStep } from "./scale.js";
import { card, idText, legend, note, table } from "./widgets.js";

const TITLE = "Score against price";
const MOST_POINTS = 1000;
const MOST_LISTED = 30;
/** In hundredths of the plot: closer points share one number's room. */
const LABEL_ROOM = 4;

/** @typedef {RankedArm & {price: number, estimate: number}} PricedArm */

/**
 * It repeats the table of the frontier and the ranking, so screen readers skip it.
 * @param {Results} results
 * @param {PricedArm[]} rows
 * @param {PricedArm[]} frontier cheapest first
 */
function plot({ experiment: { goal }, answer }, rows, frontier) {
  const picks = new Set(answer.arms);
  const others = rows.filter((row) => !row.on_frontier).slice(0, MOST_POINTS);
  const prices = new PriceAxis([...frontier, ...others].map((row) => row.price));
  const near = scoreAxis(answer.ranking, others);
  const ends = [frontier[0].estimate, frontier[frontier.length - 1].estimate];
  const margin = Math.abs(ends[1] - ends[0]) / 20;
  const scores = new Axis(Math.min(near.low, Math.min(...ends) - margin),
    Math.max(near.high, Math.max(...ends) + margin), 6);
  /** @param {number} score */
  const depth = (score) => 100 - scores.position(score);
  /** @param {PricedArm} row */
  const point = (row) => svg("g", { class: picks.has(row.arm) && "picked" },
    (row.on_frontier || picks.has(row.arm)) && row.lower !== null && row.upper !== null &&
      svg("line", { class: "interval", x1: prices.at(row.price), x2: prices.at(row.price),
        y1: `${depth(row.lower)}%`, y2: `${depth(row.upper)}%` }),
    svg("circle", {
      class: row.on_frontier || picks.has(row.arm) ? "estimate" : "beaten",
      cx: prices.at(row.price), cy: `${depth(row.estimate)}%`,
      r: picks.has(row.arm) ? 7 : row.on_frontier ? 4.5 : 3,
    }, svg("title", {}, row.arm)));

  let labelled = -Infinity;
  const numbers = frontier.slice(0, MOST_LISTED).map((row, index) => {
    if (prices.position(row.price) - labelled < LABEL_ROOM) return null;
    labelled = prices.position(row.price);
    return svg("text", { x: prices.at(row.price), y: `${depth(row.estimate)}%`, dx: -7,
      dy: goal === "minimize" ? 16 : -7, "text-anchor": "end" }, whole(index + 1));
  });
  const stairs = frontier.map((row, index) =>
    `${index === 0 ? `M${prices.position(row.price)} ` : `H${prices.position(row.price)}V`}${
      depth(row.estimate)}`).join("");

  return html("div", { class: "drawing", "aria-hidden": "true" },
    svg("svg", { class: "scatter" },
      scores.ticks.map((tick) => svg("svg", { y: `${depth(tick)}%` },
        svg("line", { class: "grid", x1: 0, x2: "100%" }),
        svg("text", { x: -8, y: 4, "text-anchor": "end" }, toStep(tick, scores.step)))),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        svg("path", { class: "stairs", d: `${stairs}H100` })),
      others.filter((row) => scores.holds(row.estimate)).map(point), frontier.map(point), numbers),
    svg("svg", { class: "ruler" }, prices.ticks.map((tick) =>
      svg("text", { x: prices.at(tick), y: 16, "text-anchor": "middle" }, money(tick)))),
    html("p", { class: "axis-title" }, "Price of a trial, on a scale of ratios"));
}

/**
 * @param {Recommendation} answer
 * @param {PricedArm[]} frontier
 */
function frontierTable({ arms, ranking }, frontier) {
  const step = scoreStep(ranking);
  return table("The frontier", ["Candidate", "Price", "Estimate", "90% range"],
    frontier.slice(0, MOST_LISTED).map(({ arm, price, estimate, lower, upper }, index) => [
      html("div", { class: "candidate" }, html("span", { class: "place" }, whole(index + 1)),
        idText(arm), arms.includes(arm) && html("span", { class: "badge good" }, "Pick")),
      money(price), toStep(estimate, step),
      lower === null ? ABSENT : `${toStep(lower, step)} to ${toStep(upper, step)}`]));
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function pricesCard(results, controls) {
  const { experiment, answer } = results;
  if (typeof experiment.spent !== "number" && !isPriced(answer)) return null;
  const rows = /** @type {PricedArm[]} */ (answer.ranking.filter((row) => row.estimate !== null));
  const frontier = rows.filter((row) => row.on_frontier).sort((a, b) => a.price - b.price);
  const weight = typeof answer.price_weight === "number" ? answer.price_weight : undefined;
  /** @type {(name: string, r: number) => SVGElement} */
  const dot = (name, r) => svg("circle", { class: name, cx: "50%", cy: "50%", r });
  return card("prices", TITLE,
    frontier.length === 0 ? note("The plot appears once there are estimates.") : [
      note(`The frontier has ${counted(frontier.length, "candidate")}: going by the estimates, ` +
        "each of the others is beaten by one that costs no more.",
      frontier.length > MOST_LISTED && ` The table lists the cheapest ${MOST_LISTED}.`,
      rows.length - frontier.length > MOST_POINTS &&
        ` Of the others, the plot shows the first ${whole(MOST_POINTS)}.`),
      legend([[svg("g", { class: "picked" }, dot("estimate", 7)), "Pick"],
        [dot("estimate", 4.5), "On the frontier"], [dot("beaten", 3), "Beaten"]],
      experiment.goal === "minimize" ? "↙ Cheaper and better" : "↖ Cheaper and better"),
      html("div", { class: "pair" },
        plot(results, rows, frontier), frontierTable(answer, frontier)),
    ],
    controls && [
      controls.form(answer.arms.length > 1 ? ["max_price", "price_weight"]
        : ["max_price", "good_enough", "price_weight"], "Apply",
      weight ? { price_weight: weight } : {}),
      note("Leave empty what does not apply. The platform sees none of these.")]);
}
