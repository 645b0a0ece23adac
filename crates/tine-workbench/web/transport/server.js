// Requests over HTTP to `tine ui`.

import { uniqueName } from "../storage.js";
import { Refusal, Unreachable } from "./refusal.js";

/** @import { Options } from "../protocol.js" */

const POLL_MS = 250;
const FORBIDDEN = 403;

// The token leaves the address bar, where a projector would show it, and survives a reload.
if (location.hash) {
  sessionStorage.setItem("token", location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
// A new address differs only in its fragment if the server was restarted on the same port.
addEventListener("hashchange", () => location.reload());
const token = sessionStorage.getItem("token") ?? "";

/**
 * @param {string} name
 * @param {string} body
 * @param {Options} options
 * @returns {Promise<any>}
 */
export async function send(name, body, { signal, stop, progress }) {
  const job = progress && uniqueName();
  const watch = async () => {
    const request = JSON.stringify({ job, stop: stop?.aborted ?? false });
    // If the server has gone, the call itself says so.
    const answer = await send("job", request, {}).catch(() => null);
    if (answer?.states) progress?.(answer.states);
  };
  const watcher = job ? setInterval(watch, POLL_MS) : undefined;
  const headers = { "x-tine-token": token, ...(job && { "x-tine-job": job }) };
  const [status, text] = await fetch(`api/${name}`, { method: "POST", headers, body, signal })
    .then(async (response) => /** @type {const} */ ([response.status, await response.text()]))
    .catch((error) => {
      if (signal?.aborted) throw error;
      throw new Unreachable(
        "tine ui does not answer. Your text is still here, and Download keeps it.",
      );
    })
    .finally(() => clearInterval(watcher));
  if (status === FORBIDDEN) throw new Unreachable(`${text[0].toUpperCase()}${text.slice(1)}.`);
  if (status !== 200) throw new Refusal(status, text);
  return JSON.parse(text);
}
