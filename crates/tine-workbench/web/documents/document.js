// One text that can be edited.

/** @import { FileState } from "../protocol.js" */
/** @import { Memory } from "../storage.js" */

/**
 * A `file` is served by `tine ui`. One that is `opened` came from the browser or from a link.
 * @typedef {"file" | "opened" | "example"} Kind
 */

/** @typedef {{ name: string, text: string, original?: string | null }} Incoming */

export class Document {
  text = "";
  /** What it was edited from. */
  base = "";
  /** @type {string | null} Of the file that `base` is. */
  version = null;
  /** @type {string | null} The bytes of its file in Base64, unless they are just its text. */
  original = null;
  /** @type {FileState | null} What is on disk, while that conflicts with the page. */
  conflict = null;
  /** A file is read only when it is first chosen. */
  isLoaded = false;
  isDeleted = false;

  /**
   * @param {Kind} kind
   * @param {string} name
   * @param {Memory} memory That of the whole page.
   */
  constructor(kind, name, memory) {
    this.kind = kind;
    this.name = name;
    this.key = `${kind} ${name}`;
    /** Its draft, and what the views remember about it. */
    this.memory = memory.within(this.key);
    Object.assign(this, this.memory.get("draft"));
  }

  /**
   * @param {string} name
   * @param {Memory} memory That of the whole page.
   */
  rename(name, memory) {
    const earlier = this.memory;
    this.name = name;
    this.key = `${this.kind} ${name}`;
    this.memory = memory.within(this.key);
    earlier.moveTo(this.memory);
  }

  /**
   * Texts that look the same may stand for different bytes. A link has none.
   * @param {Incoming} incoming
   */
  equals({ text, original = this.original }) {
    return text === this.text && original === this.original;
  }

  get isEdited() {
    return this.text !== this.base || this.isDeleted;
  }

  /** Even a saved file is kept, in case it is gone from the disk by the next reload. */
  remember() {
    const { text, base, version, original, isLoaded, isDeleted } = this;
    const isWorthKeeping = this.kind !== "example" || this.isEdited;
    this.memory.set(
      "draft",
      isWorthKeeping ? { text, base, version, original, isLoaded, isDeleted } : null,
    );
  }

  get status() {
    if (this.kind === "example") return this.isEdited ? "an edited example" : "";
    if (this.kind === "opened") return this.isEdited ? "changes not downloaded" : "";
    if (this.isDeleted) return "deleted on disk; Save writes it again";
    return this.isEdited ? "unsaved changes" : this.version === null ? "not on disk yet" : "saved";
  }
}
