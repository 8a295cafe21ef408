// Offers the export. A plain link could not carry the token, so the page fetches the file itself.

import { announce, fill, html } from "./dom.js";
import { attempt } from "./problem.js";
import { button, card, paragraph } from "./widgets.js";

/** The browser may begin to read the file some time after the click. */
const KEEP_FILE_MS = 60000;

/** @param {import("./api.js").ExperimentApi} api */
export function exportCard(api) {
  const outcome = html("div");
  const download = () => attempt(outcome, async () => {
    const href = URL.createObjectURL(await api.exportCsv());
    html("a", { href, download: `${api.name}-feedback.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
    fill(outcome);
    announce("The download has started.");
  });
  return card("export", "Export",
    paragraph("Every score with its trial, task and candidate, ready for a spreadsheet."),
    button("Download CSV", download), outcome);
}
