// Compares the pick with a candidate that the reader names, such as the one in use today.

import { html } from "./dom.js";
import { chance, money, significant, toStep } from "./format.js";
import { isByValue, rowOfPick } from "./reading.js";
import { scoreStep } from "./scale.js";
import { card, idText, note, paragraph } from "./widgets.js";

/**
 * @param {number} price
 * @param {number} other
 */
function priceComparison(price, other) {
  if (price === other) return "They cost the same.";
  return `The pick costs ${money(price)} against ${money(other)}: ${price < other
    ? `${significant(100 * (1 - price / other))}% less`
    : `${significant(price / other, 3)} times as much`}.`;
}

/**
 * @param {Recommendation} answer
 * @param {Versus} versus
 */
function comparison(answer, { arm, lead, lower, upper, probability }) {
  const pick = rowOfPick(answer);
  if (arm === pick.arm) return paragraph(idText(arm), " is the pick itself.");
  if (lead === null) return paragraph("It is too early to compare with ", idText(arm), ".");
  const step = scoreStep(answer.ranking);
  const otherPrice = answer.ranking.find((row) => row.arm === arm)?.price;
  return [
    paragraph(idText(pick.arm), ` is expected to ${lead < 0 ? "trail" : "beat"} `, idText(arm),
      " by ", html("strong", {}, toStep(Math.abs(lead), step)), " a task",
      isByValue(answer) && ", with prices counted", ". ",
      probability !== null &&
        ["The chance that it is truly the better is ",
          html("strong", {}, chance(probability)), "."]),
    lower !== null && paragraph(`There is a 90% chance that its lead is between ${
      toStep(lower, step)} and ${toStep(upper, step)}.`),
    typeof pick.price === "number" && typeof otherPrice === "number" &&
      paragraph(priceComparison(pick.price, otherPrice)),
  ];
}

/**
 * @param {Results} results
 * @param {Controls | null} controls
 */
export function versusCard({ answer }, controls) {
  const { versus } = answer;
  if (!versus && (controls === null || answer.feedback === 0 || answer.ranking.length < 2)) {
    return null;
  }
  return card("versus", "Is it worth switching?",
    versus ? comparison(answer, versus)
      : note("Name a candidate, such as the one that you use today."),
    controls?.form(["versus"], "Compare") ?? null);
}
