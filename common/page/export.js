// Offers the export. A plain link could not carry the token, so the page fetches the file itself.

import { fill, html } from "./dom.js";
import { attempt } from "./problem.js";
import { save } from "./save.js";
import { button, card, paragraph } from "./widgets.js";

/** What a spreadsheet in the reader's language opens rightly on a double click. */
function spreadsheetForm() {
  const hasComma = (0.5).toLocaleString().includes(",");
  return hasComma ? { bom: true, separator: "semicolon", decimal: "comma" } : { bom: true };
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {"feedback" | "labels"} list
 * @param {string} label
 */
export function downloadButtons(api, list, label) {
  const outcome = html("div");
  /** @param {import("./api.js").Query} options */
  const download = (options) => attempt(outcome, async () => {
    save(await api.exportCsv(list, options), `${api.name}-${list}.csv`);
    fill(outcome);
  });
  return [
    html("div", { class: "inline-form" },
      button(label, () => download({})),
      button(list === "labels" ? "Labels for a spreadsheet" : "For a spreadsheet",
        () => download(spreadsheetForm()))),
    outcome];
}

/** @param {import("./api.js").ExperimentApi} api */
export function exportCard(api) {
  return card("export", "Export", paragraph("Every score with its trial, task and arm."),
    downloadButtons(api, "feedback", "Download CSV"));
}
