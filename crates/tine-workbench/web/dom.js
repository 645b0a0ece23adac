// Making and finding elements. Text only ever becomes text nodes: nothing here parses HTML.

/** @typedef {Node | string | null | false} Child */
/** @typedef {Record<string, string | number | boolean | null | ((event: Event) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens to the event of that name.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== false) element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = new DocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/**
 * @template {Element} [E=HTMLElement]
 * @param {string} id
 * @param {new () => E} [type]
 * @returns {E}
 */
export function find(id, type) {
  /** @type {Element | null} */
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {E} */ (/** @type {Element} */ (element));
}

/**
 * Shows a message in an element, or hides the element if there is none.
 * @param {HTMLElement} element
 * @param {string} message
 */
export function say(element, message) {
  if (element.textContent !== message) element.textContent = message;
  element.hidden = message === "";
}

/** @param {string} text A picture from the checker, which has escaped the model's words in it. */
export function parsePicture(text) {
  const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  if (!(root instanceof SVGSVGElement)) throw new Error("the picture is not SVG");
  return document.adoptNode(root);
}

/**
 * @param {string} name
 * @param {BlobPart} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * A name for a picture's file, without its extension.
 * @param {string} model
 * @param {string[]} parts
 */
export function fileName(model, ...parts) {
  const stem = model.replace(/^.*\//, "").replace(/\.\w+$/, "");
  return [stem, ...parts].join("-").replace(/[^\p{L}\p{N}_.]+/gu, "-");
}

/**
 * Scrolls a frame by as little as brings an element into view. Unlike `scrollIntoView`, it leaves
 * the page, and any page that embeds this one, where they are.
 * @param {Element} frame
 * @param {Element} element
 * @param {{ across?: boolean, margin?: number, covered?: number }} [options] `covered` is how much
 * of the frame's top something else lies over.
 */
export function reveal(frame, element, { across = true, margin = 0, covered = 0 } = {}) {
  const [own, { left, top }] = [element.getBoundingClientRect(), frame.getBoundingClientRect()];
  /** @type {(start: number, end: number, room: number) => number} */
  const shift = (start, end, room) => Math.min(start - margin, Math.max(end + margin - room, 0));
  frame.scrollBy(
    across ? shift(own.left - left, own.right - left, frame.clientWidth) : 0,
    shift(own.top - top - covered, own.bottom - top - covered, frame.clientHeight - covered),
  );
}
