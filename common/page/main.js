// Shows the view that the address names.

import { byId, fill } from "./dom.js";
import { experimentView } from "./experiment.js";
import { listView } from "./list.js";
import { readAddress } from "./question.js";
import { forgetTokens, keepToken, offerToForget } from "./tokens.js";

let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const { name, parameters } = readAddress();
  // A run prints its token in the fragment, which no request carries. It must not stay on show.
  const token = parameters.get("token");
  if (token !== null) {
    keepToken("read", token);
    parameters.delete("token");
    history.replaceState(null, "", `#/${name}?${parameters}`);
  }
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
