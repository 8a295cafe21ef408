// The list of experiments, a page at a time.

import { ExperimentApi, listExperiments } from "./api.js";
import { fill, html } from "./dom.js";
import { counts, stateBadge } from "./facts.js";
import { attempt } from "./problem.js";
import { addressOf } from "./question.js";
import { button, card, field, form } from "./widgets.js";

const PAGE_SIZE = 50;

/** @param {Standing} experiment */
function entry(experiment) {
  return html("li", {},
    html("a", { href: addressOf(experiment.name) },
      html("strong", { class: "id" }, experiment.name), " ",
      html("span", { class: "note" }, experiment.id === null
        ? "No schedule has arrived under this name" : counts(experiment).join(" · ")), " ",
      stateBadge(experiment)));
}

/**
 * A list has less to say of an experiment that was last changed by release 0.1.0.
 * @param {ListedExperiment} listed
 * @param {AbortSignal} signal
 * @returns {Promise<Standing>}
 */
async function standingOf(listed, signal) {
  const standing = { active_arms: listed.arms, voided: 0, ...listed };
  return listed.id === null || listed.voided !== undefined ? standing
    : new ExperimentApi(listed.name, signal).describe().catch(() => standing);
}

function emptyCard() {
  return card("empty", "No experiments yet", html("p", {},
    "An experiment appears here once its schedule has been carried over from the sampler, which ",
    html("code", {}, "blindpick relay"), " does. A token shows only the names that it covers."));
}

function nameForm() {
  const input = html("input", {
    name: "experiment", required: true, autocapitalize: "none",
    pattern: "\\s*[A-Za-z0-9][\\w.\\-]*\\s*", title: "Letters, digits, points, hyphens and _.",
  });
  return form(() => location.assign(addressOf(input.value.trim())), { class: "inline-form" },
    field("The experiment to add scores to", input), html("button", { class: "primary" }, "Open"));
}

/** @param {AbortSignal} signal */
export function listView(signal) {
  const list = html("ul", { class: "experiments" });
  const foot = html("div");

  /** @param {string | null} after */
  const load = (after) => attempt(foot, async () => {
    const { experiments, next } = await listExperiments(after, PAGE_SIZE, signal);
    const entries =
      (await Promise.all(experiments.map((listed) => standingOf(listed, signal)))).map(entry);
    list.append(...entries);
    fill(foot,
      list.childElementCount === 0 && emptyCard(),
      next !== null && button("Show more", () => {
        fill(foot);
        load(next);
      }));
    if (after !== null) entries[0]?.querySelector("a")?.focus();
  }, { wayToAdd: nameForm() });

  load(null);
  return [html("h1", { tabindex: -1 }, "Experiments"), list, foot];
}
