// Builds elements. Strings only ever become text nodes, so no id or message is read as markup.

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function nodes(content) {
  if (Array.isArray(content)) return content.flatMap(nodes);
  return content === false || content === null ? [] : [content];
}

/**
 * Replaces all that `parent` holds.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren(...nodes(content));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function furnish(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, content);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function html(tag, attributes = {}, ...content) {
  return furnish(document.createElement(tag), attributes, content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/**
 * An element of index.html.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Tells a screen reader of a change away from the focus.
 * @param {string} message
 */
export function announce(message) {
  fill(byId("announcer"), message);
}

/**
 * Runs `redraw`, and hands on what the reader was doing to the controls of the same names: the
 * focus, the caret, and text that was typed but has no effect yet.
 * @param {HTMLElement} place
 * @param {() => void} redraw
 */
export function keepingInput(place, redraw) {
  const focused = document.activeElement;
  const hadFocus = place.contains(focused);
  const old = Array.from(place.querySelectorAll("input"));
  const caret = focused instanceof HTMLInputElement ? [focused.selectionStart, focused.selectionEnd]
    : null;
  redraw();
  /** @type {(one: Element | null) => HTMLInputElement | null} */
  const heirOf = (one) => place.querySelector(`[name="${one?.getAttribute("name")}"]`);
  for (const input of old.filter(({ value, defaultValue }) => value !== defaultValue)) {
    const heir = heirOf(input);
    if (heir !== null && (input === focused || heir.defaultValue === input.defaultValue)) {
      heir.value = input.value;
      heir.closest("details")?.setAttribute("open", "");
      heir.dispatchEvent(new Event("input"));
    }
  }
  if (!hadFocus) return;
  place.tabIndex = -1;
  const heir = heirOf(focused);
  (heir ?? place).focus({ preventScroll: heir === null });
  if (caret !== null) heir?.setSelectionRange(caret[0], caret[1]);
}
