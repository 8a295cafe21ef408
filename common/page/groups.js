// Arms against groups of tasks: a table whose cells are the darker, the nearer to the group's best.

import { html } from "./dom.js";
import { counted } from "./format.js";
import { paragraphs } from "./passage.js";
import { card, idText, note } from "./widgets.js";

const TITLE = "The best arm for each group";
const MOST_ROWS = 100;
/** Those of plots.css, from 0. */
const DARKEST_SHADE = 4;

/**
 * @param {GroupRow} row
 * @param {string[]} arms
 * @param {Controls | null} controls
 */
function groupRow(row, arms, controls) {
  return html("tr", {},
    html("th", { scope: "row" },
      controls?.button(row.group, { group: [row.group], task_count: undefined }) ??
        idText(row.group)),
    html("td", {}, idText(row.arm)),
    html("td", {}, row.chance),
    row.cells.map((cell, place) => html("td",
      { class: `shade-${Math.round(DARKEST_SHADE * row.shades[place] ** 2)}` },
      arms[place] === row.arm ? html("strong", {}, cell) : cell)));
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function groupsCard({ question, answer: { display: { groups } } }, controls) {
  if (groups === undefined) return null;
  const { summary, arms, rows } = groups;
  return card("groups", TITLE, paragraphs(summary),
    html("div", { class: "matrix", role: "group", "aria-label": TITLE, tabindex: 0 },
      html("table", {},
        html("thead", {}, html("tr", {}, ["Group", "Best arm", "Chance", ...arms.map(idText)].map(
          (heading) => html("th", { scope: "col" }, heading)))),
        html("tbody", {}, rows.slice(0, MOST_ROWS).map((row) => groupRow(row, arms, controls))))),
    note("Each cell is an arm’s estimated score on a group. The stronger its colour, the nearer " +
      "it is to that group’s best.",
    rows.length > MOST_ROWS && ` Not shown: ${counted(rows.length - MOST_ROWS, "group")}.`),
    controls !== null && question.group === undefined && rows.length <= MOST_ROWS &&
      html("div", {}, controls.button("Ask about just these groups, if no others will come",
        { group: rows.map((row) => row.group), task_count: undefined })));
}
