// An animation that the checker holds. The checker may forget it, and then it is opened again.

import { call } from "../../api.js";
import { uniqueName } from "../../storage.js";
import { FORGOTTEN, Refusal } from "../../transport/refusal.js";

export class Session {
  #queue;
  /** @type {Promise<unknown> | null} */
  #reopening = null;

  /**
   * @param {object} request What opens it.
   * @param {string} queue
   */
  constructor(request, queue) {
    this.request = { ...request, animation: uniqueName() };
    this.#queue = queue;
  }

  /**
   * @param {string} name
   * @param {object} request
   * @returns {Promise<any>}
   */
  async call(name, request) {
    const options = { queue: this.#queue };
    const ask = () => call(name, { ...request, animation: this.request.animation }, options);
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof Refusal && error.status === FORGOTTEN)) throw error;
      await (this.#reopening ??= call("animator/open", this.request, options).finally(() => {
        this.#reopening = null;
      }));
      return ask();
    }
  }
}
