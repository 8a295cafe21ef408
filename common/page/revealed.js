// Says exactly what steering has told the platform.

import { html } from "./dom.js";
import { counted, whole } from "./format.js";
import { card, disclosure, idText, note, paragraph } from "./widgets.js";

const MOST_UNFOLDED = 30;

/**
 * @param {Shortlist} shortlist
 * @param {boolean} mayFold
 */
function entry({ round, arm_count: count, arms }, mayFold) {
  const title = `From trial ${whole(round)}: ${counted(count, "candidate")}`;
  if (arms === null) return html("li", {}, `${title}, which the schedule names`);
  const names = arms.map((arm, index) => [index > 0 && ", ", idText(arm)]);
  return html("li", {}, mayFold && count > MOST_UNFOLDED ? disclosure(title, note(names))
    : [title, note(names)]);
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function revealedCard({ answer: { revealed } }, controls) {
  if (!revealed?.shortlists) return null;
  return card("revealed", "What the platform was told",
    paragraph(`It was given ${counted(revealed.shortlists, "shortlist")}, worked out from your ` +
      "scores. So it knows who was still in the running at each of these points, and how many " +
      "trials you then asked for. It was given no score, and no order within a list."),
    html("ol", {}, revealed.lists.map((shortlist) => entry(shortlist, controls !== null))));
}
