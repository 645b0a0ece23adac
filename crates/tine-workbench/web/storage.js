// What the page remembers across a reload of its tab.

const DELAY_MS = 300;

/** Several embedded pages share one tab's storage, so they use none. */
export const isEmbedded = new URLSearchParams(location.search).has("embed");

/** @type {Map<string, any>} */
const values = new Map();
/** @type {Set<string>} */
const unwritten = new Set();

export class Memory {
  #prefix;

  /** @param {string} prefix */
  constructor(prefix) {
    this.#prefix = prefix;
  }

  /** @param {string} name */
  within(name) {
    return new Memory(`${this.#prefix}\n${name}`);
  }

  /**
   * @param {string} name
   * @returns {any} Null if there is nothing.
   */
  get(name) {
    const key = `${this.#prefix}\n${name}`;
    if (!values.has(key)) values.set(key, read(key));
    return values.get(key);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  set(name, value) {
    const key = `${this.#prefix}\n${name}`;
    values.set(key, value);
    if (isEmbedded) return;
    if (unwritten.size === 0) setTimeout(write, DELAY_MS);
    unwritten.add(key);
  }

  /** @param {Memory} other Takes all that this one holds. */
  moveTo(other) {
    const start = `${this.#prefix}\n`;
    for (const key of new Set([...values.keys(), ...storedKeys()])) {
      if (!key.startsWith(start)) continue;
      const name = key.slice(start.length);
      other.set(name, this.get(name));
      this.set(name, null);
    }
  }
}

/** @param {string} key */
function read(key) {
  try {
    return isEmbedded ? null : JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function storedKeys() {
  try {
    return isEmbedded ? [] : Object.keys(sessionStorage);
  } catch {
    return [];
  }
}

function write() {
  for (const key of unwritten) {
    try {
      sessionStorage.removeItem(key);
      sessionStorage.setItem(key, JSON.stringify(values.get(key)));
    } catch {
      // The store is full or forbidden. Leaving the page with unsaved text still asks first.
    }
  }
  unwritten.clear();
}
addEventListener("pagehide", write);

/** `crypto.randomUUID` is missing from a page that is served over plain HTTP. */
export function uniqueName() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
