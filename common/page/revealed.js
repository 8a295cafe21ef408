// Says all that the platform has been told, down to each shortlist.

import { html } from "./dom.js";
import { counted, whole } from "./format.js";
import { paragraphs } from "./passage.js";
import { card, disclosure, idText, note, paragraph } from "./widgets.js";

const MOST_UNFOLDED = 30;

/**
 * @param {Shortlist} shortlist
 * @param {boolean} mayFold
 */
function entry({ round, arm_count: count, arms }, mayFold) {
  const title = `From trial ${whole(round)}: ${counted(count, "arm")}`;
  if (arms === null) return html("li", {}, `${title}, which the schedule names`);
  const names = arms.map((arm, index) => [index > 0 && ", ", idText(arm)]);
  return html("li", {}, mayFold && count > MOST_UNFOLDED ? disclosure(title, note(names))
    : [title, note(names)]);
}

/**
 * @param {Results} results
 * @param {boolean} mayFold
 */
export function revealedCard({ answer: { revealed, display } }, mayFold) {
  return card("revealed", "What the platform was told", paragraphs(display.told),
    revealed !== undefined && revealed.shortlists > 0 && [
      paragraph(`It was given ${counted(revealed.shortlists, "shortlist")}, worked out from your ` +
        "scores. So it knows who was still in the running at each of these points, and how many " +
        "trials you then asked for. A list has no order."),
      html("ol", {}, revealed.lists.map((shortlist) => entry(shortlist, mayFold)))],
    note("It was given no trial’s score. The platform is whoever runs the sampler: where ",
      html("code", {}, "blindpick run"), " or ", html("code", {}, "rank"),
      " starts its own, none of this leaves the machine."));
}
