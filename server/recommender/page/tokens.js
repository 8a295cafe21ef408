// The reader's tokens. They last as long as the tab, and leave it only in a request's header.

import { byId } from "./dom.js";

/** @param {TokenUse} use */
function key(use) {
  return `blindpick-token-${use}`;
}

/**
 * Uploads go with the reading token until they are given their own.
 * @param {TokenUse} use
 */
export function tokenFor(use) {
  return sessionStorage.getItem(key(use)) ?? sessionStorage.getItem(key("read"));
}

export function offerToForget() {
  byId("forget-token").hidden = tokenFor("upload") === null;
}

/**
 * @param {TokenUse} use
 * @param {string} token
 */
export function keepToken(use, token) {
  sessionStorage.setItem(key(use), token);
  offerToForget();
}

export function forgetTokens() {
  sessionStorage.removeItem(key("read"));
  sessionStorage.removeItem(key("upload"));
  offerToForget();
}
