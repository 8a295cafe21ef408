// The controls that change the question. Each asks anew, and all cards are drawn from that answer.

import { fill, html } from "./dom.js";
import { attempt } from "./problem.js";
import { PARTS, readPart } from "./question.js";
import { button, field, form, note } from "./widgets.js";

const MOST_SUGGESTED = 1000;

/**
 * Numbers are typed as text: a number field drops a comma or a % sign without a word.
 * @param {keyof Question} name
 * @param {Question} values
 */
function input(name, values) {
  const { kind } = PARTS[name];
  return html("input", {
    name, value: String(values[name] ?? ""), autocomplete: "off", autocapitalize: "none",
    inputmode: { number: "decimal", whole: "numeric", id: "text", flag: "text" }[kind],
    list: kind === "id" && "candidates",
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

  return {
    ...others,

    form(names, label, defaults = {}) {
      const inputs = names.map((name) => input(name, { ...defaults, ...question }));
      const place = html("div");
      const submit = () => change(place, () =>
        Object.fromEntries(names.map((name, i) => [name, readPart(name, inputs[i].value)])));
      return [
        form(submit, { class: "inline-form" },
          names.map((name, i) => field(PARTS[name].label, inputs[i])),
          html("button", { name: `${names[0]}-button` }, label)),
        names.includes("versus") && html("datalist", { id: "candidates" },
          answer.ranking.slice(0, MOST_SUGGESTED).map(({ arm }) => html("option", { value: arm }))),
        place];
    },

    button(label, changes) {
      const place = html("div");
      return [button(label, () => change(place, () => changes)), place];
    },
  };
}
