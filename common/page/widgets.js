// The small pieces that every view is made of.

import { html, svg } from "./dom.js";

/**
 * An arm's or a task's id. Right-to-left text in it cannot reorder the sentence around it.
 * @param {string} id
 */
export function idText(id) {
  return html("bdi", { class: "id" }, id);
}

/** @param {Content[]} content */
export function note(...content) {
  return html("p", { class: "note" }, content);
}

/** @param {Content[]} content */
export function paragraph(...content) {
  return html("p", {}, content);
}

/** @param {Content[]} content */
export function headline(...content) {
  return html("p", { class: "headline" }, content);
}

/**
 * @param {"plain" | "good" | "caution" | "bad"} tone
 * @param {string} title
 * @param {Content[]} content
 */
export function notice(tone, title, ...content) {
  return html("div", { class: `notice ${tone}` },
    html("p", { class: "notice-title" }, title), content);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Content[]} content
 */
export function card(id, title, ...content) {
  return html("section", { id, class: "card", "aria-labelledby": `${id}-title` },
    html("h2", { id: `${id}-title` }, title), content);
}

/**
 * @param {string} label
 * @param {() => unknown} onPress
 * @param {Attributes} attributes
 */
export function button(label, onPress, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onPress);
  return element;
}

/**
 * A form that stays on the page, so that nothing typed into it reaches an address.
 * @param {() => unknown} onSubmit
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function form(onSubmit, attributes, ...content) {
  const element = html("form", attributes, content);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return html("label", { class: "field" }, html("span", {}, label), control);
}

/**
 * @param {string} summary
 * @param {Content[]} content
 */
export function disclosure(summary, ...content) {
  return html("details", {}, html("summary", {}, summary), content);
}

/**
 * A table that scrolls, by keyboard too, where it outgrows its place. On a phone its rows stack.
 * @param {string} label
 * @param {string[]} headings
 * @param {Content[][]} rows
 */
export function table(label, headings, rows) {
  return html("div", { class: "scroller", role: "group", "aria-label": label, tabindex: 0 },
    html("table", {},
      html("thead", {}, html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)))),
      html("tbody", {}, rows.map((row) =>
        html("tr", {}, row.map((cell, i) => html("td", { "data-heading": headings[i] }, cell)))))));
}

/** @param {[label: string, value: string][]} items */
export function figures(items) {
  return html("dl", { class: "figures" }, items.map(([label, value]) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, value))));
}

/** @param {Record<string, Content>} meanings */
export function definitions(meanings) {
  return html("dl", { class: "definitions" }, Object.entries(meanings).map(([term, meaning]) =>
    html("div", {}, html("dt", {}, term), html("dd", {}, meaning))));
}

/**
 * @param {[mark: Content, label: string][]} keys
 * @param {string} direction which way is better
 */
export function legend(keys, direction) {
  return html("ul", { class: "legend", "aria-hidden": "true" },
    keys.map(([mark, label]) => html("li", {}, svg("svg", {}, mark), label)),
    html("li", { class: "direction" }, direction));
}
