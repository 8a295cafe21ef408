// Says when the recommender has more than the page shows. Nothing moves until the reader asks.

import { fill, html } from "./dom.js";
import { counted } from "./format.js";
import { button, notice } from "./widgets.js";

const INTERVAL_MS = 5000;

/**
 * @param {Experiment} one
 * @param {Experiment} other
 */
export function isSameState(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

/**
 * @param {import("./api.js").ExperimentApi} api
 * @param {() => void} refresh
 */
export function watchForNewer(api, refresh) {
  const element = html("div", { id: "newer", role: "status" });
  /** @type {Experiment | null} */
  let shown = null;
  let isLooking = false;

  async function look() {
    const before = shown;
    if (before === null || isLooking || document.hidden) return;
    isLooking = true;
    // A failure is no news; Refresh would explain it.
    const now = await api.describe().catch(() => before);
    isLooking = false;
    if (shown !== before || isSameState(now, before)) return;
    const more = now.feedback - before.feedback;
    const title = `There is newer data${more > 0 ? `: ${counted(more, "more score")}` : ""}.`;
    if (element.querySelector(".notice-title")?.textContent !== title) {
      fill(element, notice("plain", title, button("Show it", refresh)));
    }
  }

  const timer = setInterval(look, INTERVAL_MS);
  document.addEventListener("visibilitychange", look, { signal: api.signal });
  api.signal.addEventListener("abort", () => clearInterval(timer));
  return {
    element,
    /** @param {Experiment | null} experiment the state that the cards show, if any */
    showing(experiment) {
      shown = experiment;
      fill(element);
    },
  };
}
