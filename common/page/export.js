// Offers the export. A plain link could not carry the token, so the page fetches the file itself.

import { announce, fill, html } from "./dom.js";
import { attempt } from "./problem.js";
import { button, card, paragraph } from "./widgets.js";

/** The browser may begin to read the file some time after the click. */
const KEEP_FILE_MS = 60000;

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
    const href = URL.createObjectURL(await api.exportCsv(list, options));
    html("a", { href, download: `${api.name}-${list}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
    fill(outcome);
    announce("The download has started.");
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
