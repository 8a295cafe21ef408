// Shows the view that the address names.

import { byId, fill } from "./dom.js";
import { experimentView } from "./experiment.js";
import { listView } from "./list.js";
import { readAddress } from "./question.js";
import { forgetTokens, offerToForget } from "./tokens.js";

let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const { name } = readAddress();
  document.title = `${name || "Experiments"} · blindpick`;
  fill(byId("view"), name ? experimentView(name, visit.signal) : listView(visit.signal));
}

/** Starts keyboards and screen readers at the top, as loading a page would. */
function navigate() {
  show();
  document.querySelector("h1")?.focus();
}

window.addEventListener("hashchange", navigate);
byId("forget-token").addEventListener("click", () => {
  forgetTokens();
  navigate();
});
offerToForget();
show();
