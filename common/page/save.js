// Hands the reader a file.

import { announce, html } from "./dom.js";

/** The browser may begin to read the file some time after the click. */
const KEEP_FILE_MS = 60000;

/**
 * @param {Blob} content
 * @param {string} name
 */
export function save(content, name) {
  const href = URL.createObjectURL(content);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
  announce("The download has started.");
}
