// The list of experiments, a page at a time.

import { addressOf } from "./address.js";
import { listExperiments } from "./api.js";
import { fill, html } from "./dom.js";
import { counted, whole } from "./format.js";
import { attempt } from "./problem.js";
import { button, card, stateBadge } from "./widgets.js";

const PAGE_SIZE = 50;

/** @param {ListedExperiment} experiment */
function entry(experiment) {
  const { name, id, arms, rounds, feedback } = experiment;
  const facts = id === null ? "Its schedule has not arrived yet"
    : `${counted(arms, "candidate")} · ${whole(feedback)} of ${counted(rounds, "trial")} scored`;
  return html("li", {},
    html("a", { href: addressOf(name) },
      html("strong", { class: "id" }, name), " ",
      html("span", { class: "note" }, facts), " ",
      stateBadge(experiment)));
}

function emptyCard() {
  return card("empty", "No experiments yet", html("p", {},
    "An experiment appears here once its schedule has been carried over from the sampler, which ",
    html("code", {}, "blindpick relay"), " does. A token shows only the names that it covers."));
}

/** @param {AbortSignal} signal */
export function listView(signal) {
  const list = html("ul", { class: "experiments" });
  const foot = html("div");

  /** @param {string | null} after */
  const load = (after) => attempt(foot, async () => {
    const { experiments, next } = await listExperiments(after, PAGE_SIZE, signal);
    const entries = experiments.map(entry);
    list.append(...entries);
    fill(foot,
      list.childElementCount === 0 && emptyCard(),
      next !== null && button("Show more", () => {
        fill(foot);
        load(next);
      }));
    if (after !== null) entries[0]?.querySelector("a")?.focus();
  });

  load(null);
  return [html("h1", { tabindex: -1 }, "Experiments"), list, foot];
}
