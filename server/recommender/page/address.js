// What the address says: #/ is the list, and #/NAME?tolerance=T is one experiment.

/** @param {string} name */
export function addressOf(name) {
  return `#/${name}`;
}

export function readAddress() {
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  const tolerance = Number.parseFloat(new URLSearchParams(query).get("tolerance") ?? "");
  return { name, tolerance: Number.isFinite(tolerance) && tolerance >= 0 ? tolerance : null };
}

/**
 * Lets a reload or a shared link keep the reader's tolerance.
 * @param {number} tolerance
 */
export function keepTolerance(tolerance) {
  const query = new URLSearchParams({ tolerance: String(tolerance) });
  history.replaceState(null, "", `${addressOf(readAddress().name)}?${query}`);
}
