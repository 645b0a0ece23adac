// Requests to the checker as WebAssembly. A worker does one thing at a time, so each kind of long
// request has a worker of its own.

import { Refusal, Unreachable } from "./refusal.js";

/** @import { Options } from "../protocol.js" */

/** How long abandoned work has to end by itself, before its worker is ended. */
const GRACE_MS = 300;
/** A module's memory never shrinks, so a worker that has grown past this is replaced. */
const MAX_IDLE_BYTES = 256 << 20;
const INTERNAL = 500;

/** Both stay in memory, so that a worker can be started with no network. */
const parts = Promise.all([
  load("../tine.wasm")
    .then((blob) => blob.arrayBuffer())
    .then((bytes) => WebAssembly.compile(bytes)),
  load("worker.js").then((blob) =>
    URL.createObjectURL(new Blob([blob], { type: "text/javascript" })),
  ),
]).catch((error) => {
  throw new Unreachable(`The checker could not be loaded: ${error.message}`);
});

// Browsers allow a service worker only over HTTPS and on localhost, and not in every frame.
parts.then(() => navigator.serviceWorker.register("offline.js")).catch(() => {});

/** @param {string} path */
async function load(path) {
  const response = await fetch(new URL(path, import.meta.url));
  if (!response.ok) throw new Error(`${response.url} gave ${response.status}`);
  return response.blob();
}

class Queue {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /**
   * @param {string} name
   * @param {string} body
   * @param {Options} options
   */
  send(name, body, options) {
    const answer = this.#last.then(() => this.#run(name, body, options));
    this.#last = answer.catch(() => {});
    return answer;
  }

  /**
   * A busy worker gets no messages, and shared memory needs headers that plain servers do not send.
   * So the worker keeps reading the address of a blob, and stops when that has been revoked.
   * @param {string} name
   * @param {string} body
   * @param {Options} options
   */
  async #run(name, body, { signal, stop, progress }) {
    const [module, script] = await parts;
    signal?.throwIfAborted();
    const worker = (this.#worker ??= new Worker(script));
    const permit = URL.createObjectURL(new Blob(["go"], { type: "text/plain" }));
    const revoke = () => URL.revokeObjectURL(permit);
    const listening = new AbortController();
    let timer = 0;
    /** @type {{ status: number, text: string, bytes: number }} */
    const { status, text, bytes } = await new Promise((resolve) => {
      const fail = (/** @type {string} */ text) => resolve({ status: INTERNAL, text, bytes: 0 });
      const abandon = () => {
        revoke();
        timer = setTimeout(() => fail("abandoned"), GRACE_MS);
      };
      stop?.addEventListener("abort", revoke, { signal: listening.signal });
      signal?.addEventListener("abort", abandon, { signal: listening.signal });
      worker.onmessage = ({ data }) => ("states" in data ? progress?.(data.states) : resolve(data));
      worker.onerror = ({ message }) => fail(`the checker failed: ${message}`);
      worker.postMessage({ module, name, body, permit });
    });
    listening.abort();
    clearTimeout(timer);
    revoke();
    // The animator's worker holds its network.
    if (status === INTERNAL || (bytes > MAX_IDLE_BYTES && !name.startsWith("animator/"))) {
      worker.terminate();
      this.#worker = null;
    }
    if (status !== 200) throw new Refusal(status, text);
    return JSON.parse(text);
  }
}

/** @type {Record<string, Queue>} */
const queues = {};

/**
 * @param {string} name
 * @param {string} body
 * @param {Options} options
 * @returns {Promise<any>}
 */
export function send(name, body, options) {
  return (queues[options.queue ?? "editor"] ??= new Queue()).send(name, body, options);
}
