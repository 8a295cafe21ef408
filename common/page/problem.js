// Explains a failed request, and offers the way on: a token, or another try.

import { NO_REPLY, Problem, TOO_SLOW } from "./api.js";
import { announce, fill, html } from "./dom.js";
import { Unclear } from "./question.js";
import { keepToken, tokenFor } from "./tokens.js";
import { OPTION_LABELS } from "./upload_options.js";
import { button, field, form, note, notice, paragraph } from "./widgets.js";

const ROLES_NEEDED = {
  read: "To see results, use a token with the role “read” or “admin”.",
  upload: "To add scores, use a token with the role “feedback” or “admin”.",
  mend: "To correct a score, use a token with the role “requester” or “admin”.",
};

/** The latest attempt in each place, which alone may say that the place is no longer busy. */
const latest = new WeakMap();

/**
 * The detail, with each option that it marks called by the label of its control.
 * @param {Problem} problem
 */
function withLabels({ message, options }) {
  const bytes = new TextEncoder().encode(message);
  /** @type {(start: number, end?: number) => string} */
  const between = (start, end) => new TextDecoder().decode(bytes.subarray(start, end));
  let [text, done] = ["", 0];
  for (const { name, start, length } of options.filter((one) => one.name in OPTION_LABELS)) {
    text += `${between(done, start)}“${OPTION_LABELS[name]}”`;
    done = start + length;
  }
  return text + between(done);
}

/**
 * @param {Problem} problem
 * @param {TokenUse} use
 * @returns {[title: string, advice: string]}
 */
function explain(problem, use) {
  const { status, message } = problem;
  switch (status) {
    case NO_REPLY:
      return ["The recommender did not answer", "Check that it is running and within reach."];
    case TOO_SLOW:
      return ["The recommender did not answer in time", "Trying again is safe, and waits longer."];
    case 401:
      return tokenFor(use) === null
        ? [use === "read" ? "These results need a token" : "This needs a token",
          "Whoever runs this recommender can give you one."]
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
        withLabels(problem) || `The reply had status ${status}.`];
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
 * @param {Content} wayToAdd where a reader who may only add scores goes from here
 */
function problemNotice(problem, use, retry, wayToAdd) {
  const { status } = problem;
  const hasToken = tokenFor(use) !== null;
  if (status === 403 && hasToken && wayToAdd) {
    return notice("plain", "Your token does not show results", wayToAdd,
      paragraph(ROLES_NEEDED.read), tokenForm(use, retry));
  }
  const [title, advice] = explain(problem, use);
  const wantsToken = status === 401 || (hasToken && (status === 403 || status === 404));
  const mayPass = [NO_REPLY, TOO_SLOW, 404].includes(status) || status >= 500;
  return notice(status !== 401 || hasToken ? "bad" : "plain", title, paragraph(advice),
    wantsToken && tokenForm(use, retry),
    mayPass && button("Try again", retry));
}

/**
 * Runs `work`, which fills `place`. If a request fails, `place` says why and can run it again.
 * @param {HTMLElement} place
 * @param {() => Promise<void>} work
 * @param {{ use?: TokenUse, wayToAdd?: Content }} options
 */
export async function attempt(place, work, options = {}) {
  const retry = async () => {
    // The control that was pressed is about to go, and the focus must not go with it.
    place.tabIndex = -1;
    place.focus();
    await attempt(place, work, options);
  };
  latest.set(place, retry);
  place.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    if (error instanceof Unclear) {
      fill(place, notice("bad", error.message));
      announce(error.message);
    } else if (!(error instanceof DOMException && error.name === "AbortError")) {
      const isProblem = error instanceof Problem;
      fill(place, problemNotice(isProblem ? error : new Problem(500, String(error)),
        options.use ?? "read", retry, options.wayToAdd ?? null));
      announce(place.querySelector(".notice-title")?.textContent ?? "");
      // After a write, the focus stays with the receipt.
      if (!document.activeElement?.closest("[aria-live]") || place.closest("[aria-live]")) {
        place.querySelector("input")?.focus();
      }
      if (!isProblem) reportError(error);
    }
  }
  if (latest.get(place) === retry) place.removeAttribute("aria-busy");
}
