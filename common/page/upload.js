// Takes a feedback file: shows the dry run, and stores only what that run saw.

import { Problem } from "./api.js";
import { fill, html } from "./dom.js";
import { attempt } from "./problem.js";
import { chosenOptions, markOptions, tick, uploadOptions } from "./upload_options.js";
import { columns, preview, receipt } from "./upload_preview.js";
import { card, field, form, note, notice, paragraph } from "./widgets.js";

const FILE_TYPES = ".csv,.tsv,.txt,.md,.json,.jsonl,.ndjson,text/csv";

/**
 * The bytes as they are now, since the file may change before Store. The recommender is the one
 * reader of tables, and tells JSON from CSV itself.
 * @param {File} file
 */
function copyOf(file) {
  return file.arrayBuffer().then((bytes) => new Blob([bytes], { type: "text/csv" }),
    () => notice("bad", "The file could not be read", paragraph("Choose it again.")));
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {() => void} onStored
 */
export function uploadCard(api, onStored) {
  const picker = html("input", { type: "file", required: true, accept: FILE_TYPES });
  const options = uploadOptions();
  const [receipts, previews] = [html("div", { class: "group" }), html("div")];
  const outcome =
    html("div", { class: "outcome", "aria-live": "polite", tabindex: -1 }, receipts, previews);
  const elsewhere =
    tick("observed", "These scores are from elsewhere, and not from the platform’s trials");
  const controls =
    form(check, { class: "stack" }, field("CSV or JSON file", picker), elsewhere, options);
  options.append(html("button", {}, "Check the file"));

  /** Each step gets a place of its own, so a late reply about an earlier file is never seen. */
  function freshPlace(message = "") {
    const place = html("div", {}, message !== "" && note(message));
    fill(previews, place);
    markOptions(controls, []);
    return place;
  }

  /** @type {(bytes: Blob, chosen: Record<string, string>, dryRun: DryRun) => void} */
  function store(bytes, chosen, dryRun) {
    // The reader must learn how this ended, whatever they change in the meantime.
    const place = html("div", {}, note("Storing…"));
    freshPlace();
    receipts.append(place);
    outcome.focus();
    attempt(place, async () => {
      fill(place, receipt(api.name, { ...dryRun, ...await api.store(bytes, chosen) }));
      // It says where one file's scores are from, and nothing of the next.
      /** @type {HTMLInputElement} */ (elsewhere.firstElementChild).checked = false;
      onStored();
    }, { use: "upload" });
  }

  function check() {
    const file = picker.files?.[0];
    if (!file) return;
    const chosen = chosenOptions(controls);
    const place = freshPlace("Checking…");
    receipts.querySelectorAll(":scope > :not([aria-busy])").forEach((ended) => ended.remove());
    attempt(place, async () => {
      const bytes = await copyOf(file);
      if (!(bytes instanceof Blob)) return fill(place, bytes);
      const dryRun = await api.check(bytes, chosen).catch((error) => {
        if (error instanceof Problem && [400, 422].includes(error.status) && place.isConnected) {
          options.open = true;
          markOptions(controls, error.options);
        }
        throw error;
      });
      return fill(place, preview(api.name, dryRun, () => store(bytes, chosen, dryRun)));
    }, { use: "upload" });
  }

  // A dry run holds only for the file and the options that it was made with.
  controls.addEventListener("input", () => freshPlace());
  elsewhere.addEventListener("change", check);
  picker.addEventListener("change", check);
  // Otherwise choosing the same file again, now corrected, would count as no change.
  picker.addEventListener("click", () => {
    picker.value = "";
    freshPlace();
  });

  return card("upload", "Add scores",
    paragraph("Choose a file with the columns ", columns(["trial", "score"]), ", or ",
      columns(["task", "arm", "score"]),
      ". You will see what it adds before anything is stored."),
    controls, outcome);
}
