// The two ways in which a request fails.

export const FORGOTTEN = 410;

/** The checker answered that it cannot do it. */
export class Refusal extends Error {
  /**
   * @param {number} status As in HTTP.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The checker did not answer. */
export class Unreachable extends Error {}
