// Explains a failed request, and offers the way on: a token, or another try.

import { Problem } from "./api.js";
import { announce, fill, html } from "./dom.js";
import { keepToken, tokenFor } from "./tokens.js";
import { button, field, form, note, notice, paragraph } from "./widgets.js";

const ROLES_NEEDED = {
  read: "To see results, use a token with the role “read” or “admin”.",
  upload: "To add scores, use a token with the role “feedback” or “admin”.",
};

/**
 * @param {Problem} problem
 * @param {TokenUse} use
 * @returns {[title: string, advice: string]}
 */
function explain({ status, message }, use) {
  switch (status) {
    case 0:
      return ["The recommender did not answer", "Check that it is running and within reach."];
    case 401:
      return tokenFor(use) === null
        ? ["These results need a token", "Whoever runs this recommender can give you one."]
        : ["That token was not accepted", "It may be mistyped, or may have been withdrawn."];
    case 403:
      return tokenFor(use) === null
        ? ["The recommender does not allow this", message]
        : ["Your token does not allow this", ROLES_NEEDED[use]];
    case 404:
      return ["No such experiment", "It may have been deleted, its schedule may not have arrived " +
        "yet, or your token may not cover its name."];
    case 503:
      return ["The recommender cannot answer just now",
        "It is busy, or cannot use its database. What it has stored is safe. Try again shortly."];
    default:
      return [status < 500 ? "The recommender refused this" : "Something went wrong",
        message || `The reply had status ${status}.`];
  }
}

/**
 * @param {TokenUse} use
 * @param {() => void} retry
 */
function tokenForm(use, retry) {
  const input = html("input", {
    type: "password", required: true, autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*", title: "A token has no spaces or accents.",
  });
  const submit = () => {
    keepToken(use, input.value.trim());
    retry();
  };
  return [
    form(submit, { class: "inline-form" },
      field("Token", input), html("button", { class: "primary" }, "Use token")),
    note("It is kept in this tab only, until you close it."),
  ];
}

/**
 * @param {Problem} problem
 * @param {TokenUse} use
 * @param {() => void} retry
 */
function problemNotice(problem, use, retry) {
  const { status } = problem;
  const [title, advice] = explain(problem, use);
  const wantsToken = status === 401 || (status === 403 && tokenFor(use) !== null);
  const mayPass = status === 0 || status === 404 || status >= 500;
  const isFault = status !== 401 || tokenFor(use) !== null;
  announce(`${title}. ${advice}`);
  return notice(isFault ? "bad" : "plain", title, paragraph(advice),
    wantsToken && tokenForm(use, retry),
    mayPass && button("Try again", retry));
}

/**
 * Runs `work`, which fills `place`. If a request fails, `place` says why and can run it again.
 * @param {HTMLElement} place
 * @param {() => Promise<void>} work
 * @param {TokenUse} use
 */
export async function attempt(place, work, use = "read") {
  const retry = async () => {
    // The control that was pressed is about to go, and the focus must not go with it.
    place.tabIndex = -1;
    place.focus();
    await attempt(place, work, use);
  };
  place.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") return;
    const isProblem = error instanceof Problem;
    fill(place, problemNotice(isProblem ? error : new Problem(500, String(error)), use, retry));
    place.querySelector("input")?.focus();
    if (!isProblem) reportError(error);
  }
  place.removeAttribute("aria-busy");
}
