// Every request goes through here, to `tine ui` or to the checker in a web worker.

import { find, say } from "./dom.js";
import { Unreachable } from "./transport/refusal.js";

/** @import { Options } from "./protocol.js" */

export const isStatic =
  document.querySelector("meta[name=checker]")?.getAttribute("content") === "worker";
const transport = await import(isStatic ? "./transport/workers.js" : "./transport/server.js");

/**
 * @param {string} name
 * @param {object} [request]
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function call(name, request = {}, options = {}) {
  try {
    const answer = await transport.send(name, JSON.stringify(request, wellFormed), options);
    if (!find("trouble").hidden) {
      say(find("trouble"), "");
      dispatchEvent(new Event("reconnected"));
    }
    return answer;
  } catch (error) {
    if (error instanceof Unreachable) say(find("trouble"), error.message);
    throw error;
  }
}

/**
 * Half of a surrogate pair, which a paste can bring, is not JSON to Rust.
 * @param {string} _
 * @param {unknown} value
 */
function wellFormed(_, value) {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
}

/**
 * The words for a failure. There are none if the checker is out of reach: one banner says that.
 * @param {unknown} error
 */
export function explain(error) {
  if (error instanceof Unreachable) return "";
  const message = error instanceof Error ? error.message : String(error);
  return message.startsWith("tine") ? message : message.charAt(0).toUpperCase() + message.slice(1);
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
