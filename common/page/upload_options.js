// The controls that say how to read a feedback file. Each is named after its query parameter.

import { html } from "./dom.js";
import { disclosure, field, note } from "./widgets.js";

/** @type {Record<string, string>} */
export const OPTION_LABELS = {
  round_column: "Trial number column", task_column: "Task column", arm_column: "Arm column",
  reward_column: "Score column", separator: "Separator", decimal: "Decimal mark",
  arm: "The one arm of every row", where: "Only rows where", reward_map: "Words as scores",
  answer_column: "Answer column", gold_column: "Right answer column",
  group_column: "Group column",
  tool: "Written by", drop: "A column to leave out", keep: "A column of scores to keep",
};

const COLUMNS = ["round_column", "task_column", "arm_column", "reward_column", "group_column"];

/** @type {[name: string, example: string][]} */
const OTHERS = [
  ["arm", ""], ["where", "metric=accuracy"], ["reward_map", "good=1,bad=0"],
  ["answer_column", ""], ["gold_column", ""], ["drop", ""], ["keep", ""],
];

/**
 * @param {string} name
 * @param {string} label
 */
export function tick(name, label) {
  return html("label", { class: "check" },
    html("input", { type: "checkbox", name, value: "true" }), label);
}

/**
 * @param {string} name
 * @param {Record<string, string>} choices labels by value
 */
function choice(name, choices) {
  return html("select", { name }, html("option", { value: "" }, "As the file suggests"),
    Object.entries(choices).map(([value, label]) => html("option", { value }, label)));
}

export function uploadOptions() {
  return disclosure("Column names and other options",
    note("Give the names that your file uses, such as ", html("code", {}, "result.score"),
      " in JSON. Empty a name to ignore that column."),
    html("div", { class: "fields" },
      field(OPTION_LABELS.tool, choice("tool", {
        "lm-eval": "lm-evaluation-harness", "inspect": "Inspect", "promptfoo": "promptfoo",
        "label-studio": "Label Studio", "mturk": "Mechanical Turk",
      })),
      COLUMNS.map((name) => field(OPTION_LABELS[name],
        html("input", { name, value: name.replace("_column", ""), autocapitalize: "none" }))),
      field(OPTION_LABELS.separator, choice("separator",
        { comma: "Comma", semicolon: "Semicolon", tab: "Tab", pipe: "Vertical bar" })),
      field(OPTION_LABELS.decimal, choice("decimal",
        { point: "Point, as in 0.5", comma: "Comma, as in 0,5" }))),
    note("Where the file needs them. With a column of right answers, an answer scores 1 or 0."),
    html("div", { class: "fields" }, OTHERS.map(([name, placeholder]) =>
      field(OPTION_LABELS[name], html("input", { name, placeholder, autocapitalize: "none" })))),
    tick("hold", "Hold scores whose trials have not arrived yet"));
}

/**
 * The options that the reader has changed. A column that is named must exist; a usual one need not.
 * @param {HTMLFormElement} form
 */
export function chosenOptions(form) {
  /** @type {Record<string, string>} */
  const options = {};
  new FormData(form).forEach((value, name) => {
    const usual = COLUMNS.some((column) => column === name) ? name.replace("_column", "") : "";
    if (value !== usual) options[name] = String(value);
  });
  return options;
}

/**
 * Marks the controls that a refusal names, and no others.
 * @param {HTMLFormElement} form
 * @param {{name: string}[]} named
 */
export function markOptions(form, named) {
  form.querySelectorAll("[name]").forEach((control) => {
    const isNamed = named.some(({ name }) => name === control.getAttribute("name"));
    control.setAttribute("aria-invalid", String(isNamed));
  });
}
