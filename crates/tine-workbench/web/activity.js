// One view's long call: its progress, its Stop button and its failure.

import { call, explain } from "./api.js";
import { fill, html } from "./dom.js";

/** A call that ends sooner than this shows no progress. */
const TICK_MS = 250;
/** How long stopped work has to answer with what it knows, before it is abandoned. */
const STOP_MS = 1500;

export class Activity {
  #element;
  #current = new AbortController();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    this.queue = element.id;
  }

  /** Abandons the call in progress. */
  cancel() {
    this.#current.abort();
    fill(this.#element, []);
  }

  /** @param {unknown} error */
  fail(error) {
    fill(this.#element, [html("span", { class: "bad", role: "alert" }, explain(error))]);
  }

  /**
   * Makes a call, in place of the one in progress.
   * @param {string} name
   * @param {object} request
   * @returns {Promise<any>} Null if it failed or was abandoned.
   */
  async run(name, request) {
    this.cancel();
    const own = (this.#current = new AbortController());
    const options = { ...this.#showProgress(own.signal), signal: own.signal, queue: this.queue };
    try {
      const answer = await call(name, request, options);
      if (own.signal.aborted) return null;
      this.cancel();
      return answer;
    } catch (error) {
      if (!own.signal.aborted) this.fail(error);
      own.abort();
      return null;
    }
  }

  /** @param {AbortSignal} ended */
  #showProgress(ended) {
    const [began, stop] = [performance.now(), new AbortController()];
    const giveUp = () => {
      if (ended.aborted) return;
      this.cancel();
      this.fail("stopped, so the answer is unknown");
    };
    const click = () => {
      button.disabled = true;
      stop.abort();
      setTimeout(giveUp, STOP_MS);
    };
    const [button, count] = [html("button", { click }, "Stop"), html("span", { class: "count" })];
    let states = 0;
    const ticker = setInterval(() => {
      if (!button.isConnected) fill(this.#element, [button, html("progress"), count]);
      const seconds = `${Math.round((performance.now() - began) / 1000)} s`;
      count.textContent = states ? `${states.toLocaleString("en")} states, ${seconds}` : seconds;
    }, TICK_MS);
    ended.addEventListener("abort", () => clearInterval(ticker));
    return { stop: stop.signal, progress: (/** @type {number} */ now) => void (states = now) };
  }
}
