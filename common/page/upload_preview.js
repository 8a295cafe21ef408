// What a file of scores would add, how it was read, and what storing it did.

import { html } from "./dom.js";
import { ABSENT, counted, scoreText, series, whole } from "./format.js";
import { button, idText, note, notice, paragraph, table } from "./widgets.js";

/** @param {string[]} names */
export function columns(names) {
  return series(names.map((name) => html("code", { class: "id" }, name)));
}

/** @param {DryRun} dryRun */
function tally({ accepted, duplicates, held = 0, skipped = 0, uncounted = 0 }) {
  const stored = duplicates - uncounted;
  return html("ul", {}, [
    counted(accepted, "new score"),
    held > 0 && `${counted(held, "score")} held for trials that have not arrived`,
    stored > 0 && `${counted(stored, "score")} already stored`,
    uncounted > 0 && `${counted(uncounted, "score")} sent before, which ${
      uncounted === 1 ? "does" : "do"} not count: retracted, rejected or still held`,
    skipped > 0 && `${counted(skipped, "row")} skipped`,
  ].map((item) => item && html("li", {}, item)));
}

/** @param {DryRun} dryRun */
function asRead({ read: { first_rows: rows, lowest, highest, columns: used = {} } }) {
  const { values, left_out: others } = used;
  const unnamed = others ? others.count - others.names.length : 0;
  return html("div", { class: "group as-read" },
    table("The first rows, as read", ["Trial", "Task", "Arm", "Score"],
      rows.map(({ round, task, arm, ...score }) => [round === null ? ABSENT : whole(round),
        ...[task, arm].map((id) => (id === null ? ABSENT : idText(id))), scoreText(score)])),
    note("These are the first rows, as read.",
      lowest === null ? values ? [" They are from ", columns(values.names), "."] : null
        : [" The scores", values ? [" are from ", columns(values.names), ", and"] : null,
          lowest === highest ? ` are all ${lowest}.` : ` run from ${lowest} to ${highest}.`],
      others?.count ? [" Left out: ", columns(others.names),
        unnamed > 0 && `, with ${whole(unnamed)} more`, "."] : null));
}

/**
 * @param {string} label
 * @param {RowProblem[]} problems
 * @param {number} count how many there are in all
 */
function rowTable(label, problems, count) {
  return [
    table(label, ["Line", "What is wrong"], problems.map(({ row, line, detail }) =>
      [line === null ? `Row ${whole(row)}` : whole(line), detail])),
    count > problems.length && note(`These are the first ${whole(problems.length)}.`)];
}

/** @param {DryRun} dryRun */
function badRows({ problem_count: count, problems }) {
  const isEarly = problems.some(({ type }) => type.endsWith(":round-not-imported"));
  return notice("bad", `${counted(count, "row")} cannot be stored`,
    paragraph("A file is stored whole or not at all. Correct it, and choose it again.",
      isEarly && " Scores whose trials have not arrived can be held instead: see the options."),
    rowTable("Bad rows", problems, count));
}

/** @param {string} name */
function newName(name) {
  return paragraph("No schedule has arrived under the name ", idText(name),
    ". If the experiment is already under way, this name is misspelt, and these scores will " +
    "never count.");
}

/**
 * The weightiest reason to think twice before storing, or null.
 * @param {DryRun} dryRun
 */
function caution({ new_experiment: isNew, doubt_count: doubtful = 0, warnings }) {
  if (isNew) return "This is a new experiment.";
  if (doubtful > 0) return `${counted(doubtful, "row")} cannot fit as things stand.`;
  return warnings.length > 0 ? "Check how the file was read." : null;
}

/**
 * @param {string} name
 * @param {DryRun} dryRun
 * @param {() => void} store
 */
export function preview(name, dryRun, store) {
  const { doubts = [], doubt_count: doubtful = 0, new_experiment: isNew = false } = dryRun;
  if (dryRun.problem_count > 0) return badRows(dryRun);
  const fresh = dryRun.accepted + (dryRun.held ?? 0);
  if (fresh === 0) return notice("plain", "This file has nothing new", tally(dryRun));
  const label = `Store ${counted(fresh, "score")}`;
  const reason = caution(dryRun);
  return notice(reason === null ? "good" : "caution",
    `${reason ?? "The file is fine."} Nothing is stored yet.`,
    isNew && newName(name), doubtful > 0 && rowTable("Rows that cannot fit", doubts, doubtful),
    dryRun.warnings.map((warning) => paragraph(warning)),
    tally(dryRun), asRead(dryRun),
    reason === null ? button(label, store, { class: "primary" })
      : button(`${label} anyway`, store));
}

/**
 * @param {string} name
 * @param {DryRun} outcome the dry run, with the counts of what was then stored
 */
export function receipt(name, outcome) {
  const { accepted, held, new_experiment: isNew = false } = outcome;
  return notice(accepted > 0 ? "good" : "plain",
    accepted === 0 && held ? "Held, and not counted yet" : "Stored",
    tally(outcome), isNew && newName(name));
}
