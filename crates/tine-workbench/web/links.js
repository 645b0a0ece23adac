// A model as a link. It lies in the address's fragment, which a browser sends to no server.

import { fromBase64, toBase64 } from "./base64.js";
import { find } from "./dom.js";

/**
 * @typedef {object} Shared
 * @property {string} name
 * @property {string} text
 * @property {Record<string, string>} files What it imports or includes.
 * @property {Record<string, string>} constants
 * @property {string} target
 * @property {string} tab
 */

const MAX_LENGTH = 4 << 20;

/** @param {() => Shared} current */
export function startSharing(current) {
  const dialog = find("sharing", HTMLDialogElement);
  const fields = [find("link", HTMLInputElement), find("frame", HTMLInputElement)];
  for (const field of fields) field.addEventListener("focus", () => field.select());
  find("share").hidden = false;
  find("share").addEventListener("click", async () => {
    const [page, fragment] = [location.origin + location.pathname, await pack(current())];
    fields[0].value = `${page}#model=${fragment}`;
    const source = `${page.replaceAll("&", "&amp;")}?embed#model=${fragment}`;
    fields[1].value = `<iframe src="${source}" title="tine" width="100%" height="560"></iframe>`;
    dialog.showModal();
  });
}

/** @param {Shared} shared */
async function pack(shared) {
  const packed = new Blob([JSON.stringify(shared)])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  return toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * @param {string} fragment
 * @returns {Promise<Shared>}
 */
export async function unpack(fragment) {
  try {
    const bytes = fromBase64(fragment.replaceAll("-", "+").replaceAll("_", "/"));
    const reader = new Blob([bytes])
      .stream()
      .pipeThrough(new DecompressionStream("deflate"))
      .pipeThrough(new TextDecoderStream())
      .getReader();
    let json = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      json += chunk.value;
      if (json.length > MAX_LENGTH) throw new RangeError("too long");
    }
    const { name, text, files, constants, target, tab } = JSON.parse(json);
    return {
      ...strings({ name, text, target, tab }),
      files: strings(files),
      constants: strings(constants),
    };
  } catch {
    throw new Error("this link is damaged, or was cut short, so its model cannot be opened");
  }
}

/**
 * @template {string} K
 * @param {Record<K, unknown>} object
 */
function strings(object) {
  const entries = Object.entries(object).map(([key, value]) => {
    if (typeof value !== "string") throw new TypeError(`${key} is no string`);
    return [key, value.replace(/\r\n?/g, "\n")];
  });
  return /** @type {Record<K, string>} */ (Object.fromEntries(entries));
}
