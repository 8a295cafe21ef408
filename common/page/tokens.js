// The reader's tokens. They last as long as the tab, and leave it only in a request's header.

import { byId } from "./dom.js";

/** @type {TokenUse[]} */
const USES = ["read", "upload", "mend"];

/** @param {TokenUse} use */
function key(use) {
  return `blindpick-token-${use}`;
}

/**
 * Every use goes with the reading token until it is given its own.
 * @param {TokenUse} use
 */
export function tokenFor(use) {
  return sessionStorage.getItem(key(use)) ?? sessionStorage.getItem(key("read"));
}

export function offerToForget() {
  byId("forget-token").hidden = USES.every((use) => tokenFor(use) === null);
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
  USES.forEach((use) => sessionStorage.removeItem(key(use)));
  offerToForget();
}
