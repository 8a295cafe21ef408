// Score against price, with the frontier: the arms that no cheaper one beats.

import { fill, html, svg } from "./dom.js";
import { counted, whole } from "./format.js";
import { Axis, PriceAxis, scoreAxis } from "./scale.js";
import { card, idText, legend, note, table } from "./widgets.js";

const TITLE = "Score against price";
const MOST_POINTS = 1000;
const MOST_LISTED = 30;
/** In hundredths of the plot: closer points share one number's room. */
const LABEL_ROOM = 7;

/** @typedef {Omit<FrontierArm, "cells"> & {on_frontier?: boolean}} PricedArm */

/**
 * It repeats the table of the frontier and the ranking, so screen readers skip it.
 * @param {Results} results
 * @param {PricedArm[]} frontier cheapest first
 * @param {PricedArm[]} others
 */
function plot({ experiment: { goal }, answer: { display } }, frontier, others) {
  const picks = new Set(display.picks);
  const prices = new PriceAxis([...frontier, ...others].map((row) => row.price));
  const near = scoreAxis(display, others);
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

  const drawing = html("div", { class: "drawing", "aria-hidden": "true" });
  fill(drawing,
    svg("svg", { class: "scatter" }, scores.gridFor(drawing),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        svg("path", { class: "stairs", d: `${stairs}H100` })),
      others.filter((row) => scores.holds(row.estimate)).map(point), frontier.map(point), numbers),
    svg("svg", { class: "ruler" }, prices.labels(16)),
    html("p", { class: "axis-title" }, "Price of a trial, on a scale of ratios"));
  return drawing;
}

/**
 * @param {Display} display
 * @param {FrontierArm[]} frontier
 */
function frontierTable({ picks, columns }, frontier) {
  const shown = ["price", "estimate", "range"]
    .map((name) => columns.findIndex((column) => column.name === name));
  return table("The frontier", ["Arm", ...shown.map((index) => columns[index].heading)],
    frontier.flatMap(({ arm, cells }, place) => (place < MOST_LISTED || picks.includes(arm) ? [[
      html("div", { class: "arm" }, html("span", { class: "place" }, whole(place + 1)),
        idText(arm), picks.includes(arm) && html("span", { class: "badge good" }, "Pick")),
      ...shown.map((index) => cells[index])]] : [])));
}

/** @param {Results} results */
function picture(results) {
  const { experiment, answer: { display, ranking } } = results;
  const frontier = display.frontier.map((row) => ({ ...row, on_frontier: true }))
    .sort((a, b) => a.price - b.price);
  const beaten = /** @type {PricedArm[]} */ (
    ranking.filter((row) => row.estimate !== null && !row.on_frontier));
  const others = beaten.filter((row, index) => index < MOST_POINTS || row.arm === display.picks[0]);
  /** @type {(name: string, r: number) => SVGElement} */
  const dot = (name, r) => svg("circle", { class: name, cx: "50%", cy: "50%", r });
  return [
    note(`The frontier has ${counted(frontier.length, "arm")}: going by the estimates, ` +
      "each of the others is beaten by one that costs no more.",
    frontier.length > MOST_LISTED && ` The table lists the cheapest ${MOST_LISTED}, and any pick.`,
    beaten.length > MOST_POINTS &&
      ` Of the others, the plot shows the first ${whole(MOST_POINTS)}.`),
    legend([[svg("g", { class: "picked" }, dot("estimate", 7)), "Pick"],
      [dot("estimate", 4.5), "On the frontier"], [dot("beaten", 3), "Beaten"]],
    experiment.goal === "minimize" ? "↙ Cheaper and better" : "↖ Cheaper and better"),
    html("div", { class: "pair" },
      plot(results, frontier, others), frontierTable(display, frontier)),
  ];
}

/**
 * Without a frontier there is only the form, and the pick's card says why.
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function pricesCard(results, controls) {
  const { experiment: { priced, price_weight: weight }, answer } = results;
  const hasFrontier = answer.display.frontier.length > 0;
  const hasWeight = typeof weight === "number" && weight > 0;
  return priced && (hasFrontier || controls !== null) && card("prices", TITLE,
    hasFrontier && picture(results),
    controls && [
      controls.form(answer.arms.length > 1 ? ["max_price", "price_weight"]
        : ["max_price", "good_enough", "price_weight"], "Apply",
      hasWeight ? { price_weight: weight } : {}, hasWeight ? { price_weight: 0 } : {}),
      note("Leave empty what does not apply. The platform sees none of these.")]);
}
