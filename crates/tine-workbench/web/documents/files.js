// Files that pass through the browser: picked, dropped and downloaded.

import { call } from "../api.js";
import { fromBase64, toBase64 } from "../base64.js";
import { download, find } from "../dom.js";

/** @import { Document } from "./document.js" */

const MAX_BYTES = 1 << 20;

/** @param {(files: File[]) => void} open */
export function listenForFiles(open) {
  const picker = find("picker", HTMLInputElement);
  picker.addEventListener("change", () => {
    open([...(picker.files ?? [])]);
    picker.value = "";
  });
  find("open").addEventListener("click", () => picker.click());
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  const drop = (/** @type {DragEvent} */ event) => {
    if (!hasFiles(event)) return;
    // The editor would paste the file into the current model.
    event.stopPropagation();
    event.preventDefault();
    open([...(event.dataTransfer?.files ?? [])]);
  };
  addEventListener("drop", drop, { capture: true });
}

/** @param {File} file */
export async function read(file) {
  if (file.size > MAX_BYTES) throw new Error("it is larger than the limit of 1 MiB");
  const bytes = toBase64(new Uint8Array(await file.arrayBuffer()));
  /** @type {string} */
  const text = await call("decode", { bytes });
  const isPlain = toBase64(new TextEncoder().encode(text)) === bytes;
  return { text, original: isPlain ? null : bytes };
}

/**
 * In the encoding that it was opened with. If that fails the text is still downloaded, as UTF-8 and
 * under another name, and the failure is thrown.
 * @param {Document} document
 */
export async function write({ name, text, original }) {
  const own = name.slice(name.lastIndexOf("/") + 1);
  if (!original) return download(own, text);
  try {
    download(own, fromBase64(await call("encode", { text, original })));
  } catch (error) {
    download(`utf-8-${own}`, text);
    const why = error instanceof Error ? error.message : error;
    throw new Error(`the download is in UTF-8, unlike ${own}: ${why}`);
  }
}
