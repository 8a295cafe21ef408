// Whether the platform followed its published method, and what was left to its discretion.

import { html } from "./dom.js";
import { card, notice, paragraph } from "./widgets.js";

/** @type {Record<Audit["verdict"], ["good" | "caution" | "bad", string]>} */
const VERDICTS = {
  passed: ["good", "The platform followed its method"],
  unchecked: ["caution", "Not every trial could be checked"],
  steered: ["caution", "Lists of arms, not the method, decided who was tried"],
  failed: ["bad", "The platform did not follow its method"],
};

/** @param {Audit} audit */
export function auditCard({ verdict, summary, discretion }) {
  const [tone, title] = VERDICTS[verdict];
  const notes = discretion?.notes ?? [];
  return card("audit", "Audit of the schedule",
    notice(tone, title, html("p", { class: "note id" }, summary)),
    notes.length > 0 && [paragraph("What was left to the platform:"),
      html("ul", {}, notes.map((text) => html("li", { class: "id" }, text)))]);
}
