// The controls that change the question. Each asks anew, and all cards are drawn from that answer.

import { fill, html } from "./dom.js";
import { attempt } from "./problem.js";
import { PARTS, readPart } from "./question.js";
import { button, field, form, note } from "./widgets.js";

const MOST_SUGGESTED = 1000;

/**
 * Numbers are typed as text: a number field drops a comma or a % sign without a word.
 * @param {keyof Question} name
 * @param {Question[keyof Question]} value
 */
function input(name, value) {
  const { kind, example = false } = PARTS[name];
  return html("input", {
    name, value: String(value ?? ""), autocomplete: "off", autocapitalize: "none",
    inputmode: kind === "id" ? "text" : kind === "whole" ? "numeric" : "decimal",
    list: kind === "id" && "arms", placeholder: example,
  });
}

/**
 * @param {Results} results
 * @param {(question: Question) => Promise<void>} ask
 * @param {Pick<Controls, "mendButton" | "rankAll">} others
 * @returns {Controls}
 */
export function controlsFor({ question, answer }, ask, others) {
  /** @type {(place: HTMLElement, changes: () => Question) => Promise<void>} */
  const change = (place, changes) => attempt(place, async () => {
    const asked = { ...question, ...changes() };
    fill(place, note("Updating…"));
    await ask(asked);
  });
  /** @type {(name: keyof Question, text: string) => Question[keyof Question]} */
  const read = (name, text) => readPart(name, text, answer.display.are_scores_shares);

  /** @type {Controls["button"]} */
  function changeButton(label, changes) {
    const place = html("div");
    return [button(label, () => change(place, () => changes)), place];
  }

  return {
    ...others,
    button: changeButton,
    adviceButton: ({ text, parameter, value }) =>
      changeButton(text, { [parameter]: read(parameter, value) }),

    form(names, label, defaults = {}, emptied = {}) {
      const inputs = names.map((name) => input(name,
        question[name] === undefined ? defaults[name]
          : question[name] === emptied[name] ? undefined : question[name]));
      const place = html("div");
      const submit = () => change(place, () => Object.fromEntries(
        names.map((name, i) => [name, read(name, inputs[i].value) ?? emptied[name]])));
      return [
        form(submit, { class: "inline-form" },
          names.map((name, i) => field(PARTS[name].label ?? name, inputs[i])),
          html("button", { name: `${names[0]}-button` }, label)),
        names.includes("versus") && html("datalist", { id: "arms" },
          answer.ranking.slice(0, MOST_SUGGESTED).map(({ arm }) => html("option", { value: arm }))),
        place];
    },
  };
}
