// A person checks tasks: one task and its answers, and the truth with one key.

import { announce, fill, html } from "./dom.js";
import { downloadButtons } from "./export.js";
import { answerText, whole } from "./format.js";
import { attempt } from "./problem.js";
import { button, card, field, form, headline, idText, note, paragraph } from "./widgets.js";

const MOST_KEYS = 9;
const MOST_CHECKS = 1000;

/**
 * In the order of their text, so that keys stay put from task to task, and the first is not the
 * majority's. A digit is never the key of another number. The terminal has the same keys.
 * @param {Check} check
 */
function keyed({ answers }) {
  const items = answers.slice(0, MOST_KEYS)
    .map((said) => ({ ...said, text: answerText(said.answer) }))
    .sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
  const areKeys = items.every(({ text }) => /^[0-9a-j]$/i.test(text));
  const keys = items.some(({ text }) => /^\d/.test(text)) ? "abcdefghi" : "123456789";
  let used = 0;
  return items.map((item) =>
    ({ ...item, key: areKeys || /^\d$/.test(item.text) ? item.text.toLowerCase() : keys[used++] }));
}

/**
 * The card outlasts the answers on show, so that a sitting keeps its place and the focus.
 * @param {import("./api.js").ExperimentApi} api
 * @param {() => void} onChanged
 */
export function checkingCard(api, onChanged) {
  const [progress, last] = [note(), note()];
  const place = html("div", { class: "group", tabindex: -1 });
  const trouble = html("div");
  const element = card("checking", "Check answers", progress, place, last, trouble,
    paragraph("The labels are each task’s most likely answer, with its chance of being right."),
    downloadButtons(api, "labels", "Download labels"));
  element.hidden = true;
  /** @type {Question} */
  let question = {};
  /** @type {{check: Check, isSkipped: boolean}[]} what was done since the page was opened */
  const steps = [];
  /** @type {Map<string, () => unknown>} */
  const actions = new Map();
  /** @type {Check | null} */
  let shown = null;
  let isBusy = false;

  /**
   * A key that is pressed meanwhile cannot be meant for the task that comes next.
   * @param {() => Promise<void>} work
   * @param {TokenUse} use
   */
  function step(work, use) {
    return attempt(trouble, async () => {
      if (isBusy) return;
      isBusy = true;
      try {
        await work();
        fill(trouble);
      } finally {
        isBusy = false;
      }
    }, { use });
  }

  async function showNext() {
    const skipped = new Set(steps.filter((one) => one.isSkipped).map((one) => one.check.task));
    const checks = await api.checks(question, Math.min(skipped.size + 1, MOST_CHECKS));
    draw(checks.find(({ task }) => !skipped.has(task)) ?? null);
  }

  /**
   * Each of these may be tried again, when its first part has been done already.
   * @param {Check} check
   * @param {Answer | null} answer null to skip it
   */
  function settle(check, answer) {
    return step(async () => {
      if (shown !== check) return;
      if (answer !== null) {
        await api.setGold(check.task, answer);
        onChanged();
      }
      if (steps.at(-1)?.check === check) steps.pop();
      steps.push({ check, isSkipped: answer === null });
      fill(last, idText(check.task),
        answer === null ? " was skipped." : [" is ", idText(answerText(answer)), "."]);
      await showNext();
    }, "mend");
  }

  function undo() {
    return step(async () => {
      const done = steps.at(-1);
      if (done === undefined) return;
      if (!done.isSkipped) {
        await api.retractGold(done.check.task);
        onChanged();
      }
      steps.pop();
      fill(last, "Taken back.");
      draw(done.check);
    }, "mend");
  }

  /**
   * @param {string} key
   * @param {Content} label
   * @param {() => unknown} action
   */
  function keyButton(key, label, action) {
    actions.set(key, action);
    const made = button("", action, { "aria-keyshortcuts": key, class: "keyed" });
    fill(made, html("kbd", {}, key), " ", label);
    return made;
  }

  /** @param {Check} check */
  function choices(check) {
    const typed = html("input", { name: "truth", required: true, autocomplete: "off" });
    const rarer = check.answers.length - MOST_KEYS;
    actions.set("t", () => typed.focus());
    return [
      headline(idText(check.task)),
      html("div", { class: "inline-form choices" },
        keyed(check).map(({ key, text, answer, count }) => keyButton(key,
          [idText(text), ` (said by ${whole(count)})`], () => settle(check, answer)))),
      rarer > 0 && note(`There are ${whole(rarer)} rarer answers too.`),
      form(() => settle(check, typed.value), { class: "inline-form" },
        field("Or type another (t)", typed), html("button", {}, "Store")),
    ];
  }

  /** @param {Check | null} check */
  function draw(check) {
    const hadFocus = place.contains(document.activeElement);
    shown = check;
    actions.clear();
    fill(place,
      check !== null ? choices(check) : paragraph(steps.some((one) => one.isSkipped)
        ? "No task is left to check but those that you skipped." : "No task is left to check."),
      html("div", { class: "inline-form" },
        check !== null && keyButton("s", "Skip", () => settle(check, null)),
        steps.length > 0 && keyButton("u", "Undo", undo)));
    if (hadFocus) place.focus({ preventScroll: true });
    if (check !== null && steps.length > 0) announce(`Next task: ${check.task}`);
  }

  // Keys count only while the task can be seen.
  document.addEventListener("keydown", (event) => {
    const { top, bottom } = place.getBoundingClientRect();
    const action = actions.get(event.key.toLowerCase());
    const isTyping = event.target instanceof Element && event.target.closest("input, select");
    if (action === undefined || isTyping || event.repeat || event.ctrlKey || event.metaKey ||
      event.altKey || bottom <= 0 || top >= innerHeight) return;
    event.preventDefault();
    action();
  }, { signal: api.signal });

  return {
    element,
    /**
     * @param {Question} asked
     * @param {Recommendation["checking"]} checking
     */
    show(asked, checking) {
      question = asked;
      element.hidden = checking === undefined;
      if (checking === undefined) return;
      fill(progress, `${whole(checking.checked)} of ${whole(checking.tasks)} tasks are checked. ` +
        "Each check is stored at once, and the platform never learns which you make.");
      if (shown === null) step(showNext, "read");
    },
  };
}
