// Bytes as text. `Uint8Array.toBase64` does this too, but only in the newest browsers.

/** @param {Uint8Array} bytes */
export function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} text */
export function fromBase64(text) {
  return Uint8Array.from(atob(text), (it) => it.charCodeAt(0));
}
