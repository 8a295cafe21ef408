// Calls the recommender.

import { parametersOf } from "./question.js";
import { tokenFor } from "./tokens.js";

/** @typedef {Record<string, string | string[] | number | boolean | null | undefined>} Query */

const FIRST_PATIENCE_MS = 15000;
/** Looking back takes an estimate for each checkpoint. */
const CHECKPOINTS_PATIENCE = 12;
const SLOW_BYTES_PER_MS = 50;

/** It doubles after each wait in vain, so that trying again lets a slow answer through. */
let patience = FIRST_PATIENCE_MS;

export const NO_REPLY = 0;
export const TOO_SLOW = 1;

/** A request that failed. `status` is HTTP's, or one of the two above. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   * @param {NamedOption[]} options the query parameters that the detail names
   */
  constructor(status, detail, options = []) {
    super(detail);
    this.status = status;
    this.options = options;
  }
}

/** @param {Response} response */
async function problemOf(response) {
  // A proxy in between may answer with a page of its own.
  const isOurs = response.headers.get("Content-Type") === "application/problem+json";
  const { detail, options } = isOurs ? await response.json() : { detail: "", options: undefined };
  return new Problem(response.status, detail, options);
}

/**
 * The whole body of a good reply.
 * @param {string} path under v1/experiments
 * @param {Query} query
 * @param {{ signal?: AbortSignal, method?: string, body?: Blob, use?: TokenUse }} options
 */
async function request(path, query, { signal, method, body, use = "read" }) {
  const url = new URL(`v1/experiments${path}`, document.baseURI);
  url.search = String(parametersOf(query));
  const token = tokenFor(use);
  const headers = new Headers(token === null ? {} : { Authorization: `Bearer ${token}` });

  signal?.throwIfAborted();
  const ending = new AbortController();
  const end = () => ending.abort();
  const deadline = setTimeout(end, patience * (query.checkpoints ? CHECKPOINTS_PATIENCE : 1) +
    (body?.size ?? 0) / SLOW_BYTES_PER_MS);
  signal?.addEventListener("abort", end);
  try {
    const response =
      await fetch(url, { method, headers, body, signal: ending.signal, cache: "no-store" });
    if (!response.ok) throw await problemOf(response);
    return await response.arrayBuffer();
  } catch (error) {
    if (error instanceof Problem || signal?.aborted) throw error;
    if (!ending.signal.aborted) throw new Problem(NO_REPLY, "");
    patience *= 2;
    throw new Problem(TOO_SLOW, "");
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", end);
  }
}

/** @param {ArrayBuffer} bytes */
function parse(bytes) {
  return JSON.parse(new TextDecoder().decode(bytes));
}

/**
 * @param {string | null} after
 * @param {number} limit
 * @param {AbortSignal} signal
 * @returns {Promise<{ experiments: ListedExperiment[], next: string | null }>}
 */
export async function listExperiments(after, limit, signal) {
  return parse(await request("", { after, limit }, { signal }));
}

/**
 * A held or rejected score goes by all that it was sent with, since its round may have another.
 * @param {RewardAddress} address
 * @returns {{ route: string, parts: Query }}
 */
function placeOf({ round, task, arm, status }) {
  if (status === "counted" || status === "voided") {
    return { route: `/feedback/${round}`, parts: {} };
  }
  return {
    route: status === "observed" ? "/observations" : "/feedback",
    parts: { round: round ?? undefined, task: task ?? undefined, arm: arm ?? undefined },
  };
}

/** One experiment's routes. Aborting `signal` ends reading, but never a write. */
export class ExperimentApi {
  /**
   * @param {string} name
   * @param {AbortSignal} signal
   */
  constructor(name, signal) {
    this.name = name;
    this.path = `/${encodeURIComponent(name)}`;
    this.signal = signal;
  }

  /**
   * @private
   * @param {string} route
   * @param {Query} query
   * @param {TokenUse} use
   */
  get(route, query, use = "read") {
    return request(this.path + route, query, { signal: this.signal, use });
  }

  /** @returns {Promise<Experiment>} */
  async describe() {
    return parse(await this.get("", {}));
  }

  /**
   * @param {Question & { top: number, display?: true, checkpoints?: true }} query
   * @returns {Promise<Recommendation>}
   */
  async recommend(query) {
    return parse(await this.get("/recommendation", { ...query }));
  }

  /**
   * @param {Query} query
   * @param {TokenUse} use
   * @returns {Promise<Reward[]>}
   */
  async rewards(query, use = "read") {
    return parse(await this.get("/feedback", query, use)).feedback;
  }

  /**
   * @param {Question} question
   * @param {number} count
   * @returns {Promise<Check[]>}
   */
  async checks(question, count) {
    // These parts have no bearing on what is worth checking.
    const rest = Object.fromEntries(["confidence", "versus", "accept_changes", "estimator"]
      .map((part) => [part, undefined]));
    return parse(await this.get("/checks", { ...question, ...rest, count })).checks;
  }

  /**
   * @param {string} task
   * @param {Answer} answer
   */
  async setGold(task, answer) {
    const body = new Blob([JSON.stringify({ task, answer })], { type: "application/json" });
    await request(`${this.path}/gold`, {}, { method: "PUT", body, use: "mend" });
  }

  /** @param {string} task */
  async retractGold(task) {
    await request(`${this.path}/gold`, { task }, { method: "DELETE", use: "mend" });
  }

  /**
   * @param {"feedback" | "labels"} list
   * @param {Query} options
   */
  async exportCsv(list, options) {
    return new Blob([await this.get(`/${list}`, { ...options, format: "csv" })],
      { type: "text/csv" });
  }

  /**
   * @param {Blob} file
   * @param {Query} options the route's, and `observed` for scores from outside the schedule
   * @returns {Promise<FeedbackReceipt>}
   */
  async store(file, { observed, ...options }) {
    return parse(await request(`${this.path}/${observed ? "observations" : "feedback"}`, options,
      { method: "POST", body: file, use: "upload" }));
  }

  /**
   * @param {Blob} file
   * @param {Query} options
   */
  check(file, options) {
    return /** @type {Promise<DryRun>} */ (this.store(file, { ...options, dry_run: true }));
  }

  /**
   * @param {RewardAddress} address
   * @param {{reward: number} | {answer: string} | {failed: true}} outcome
   */
  async correct(address, outcome) {
    const { route, parts } = placeOf(address);
    const body = new Blob([JSON.stringify({ ...parts, ...outcome })], { type: "application/json" });
    await request(this.path + route, {}, { method: "PUT", body, use: "mend" });
  }

  /** @param {RewardAddress} address */
  async retract(address) {
    const { route, parts } = placeOf(address);
    await request(this.path + route, parts, { method: "DELETE", use: "mend" });
  }
}
