// Lays out the recommender's sentences. The page words no pick and no verdict of its own.

import { html } from "./dom.js";
import { headline, idText, note, paragraph } from "./widgets.js";

const LONG_NAME = 24;

/**
 * @param {Sentences} sentences
 * @param {(arm: string) => Content} name
 * @returns {Content}
 */
function parts(sentences, name = idText) {
  return sentences.map((part) => (typeof part === "string" ? part
    : "arm" in part ? name(part.arm) : html("strong", {}, part.figure)));
}

/** @param {Passage} passage */
export function paragraphs(passage) {
  return passage.map((sentences) => paragraph(parts(sentences)));
}

/** @param {Passage} passage */
export function notes(passage) {
  return passage.map((sentences) => note(parts(sentences)));
}

/** @param {Passage} passage whose first paragraph is its headline */
export function headed([first, ...rest]) {
  return [
    headline(parts(first,
      (arm) => html("strong", { class: arm.length > LONG_NAME && "long" }, idText(arm)))),
    paragraphs(rest)];
}
