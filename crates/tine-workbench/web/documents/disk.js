// Following and saving the files that `tine ui` serves.

import { call, explain } from "../api.js";
import { find, say } from "../dom.js";

/** @import { FileState } from "../protocol.js" */
/** @import { Document } from "./document.js" */

export class Disk {
  /** Reads and writes take turns, so that an old reading never follows a save. */
  #turn = Promise.resolve();
  #replace;
  #changed;
  /** The last failure to read, so that the next poll neither repeats it nor leaves it up. */
  #unreadable = "";

  /**
   * @param {(file: Document, text: string) => void} replace Changes the text, as one undoable edit.
   * @param {(file: Document) => void} changed
   */
  constructor(replace, changed) {
    this.#replace = replace;
    this.#changed = changed;
  }

  /** @param {Document} file */
  follow(file) {
    return this.#inTurn(async () => {
      const { version } = file.conflict ?? file;
      let failure = "";
      const now = await call("file/read", { name: file.name, version }).catch((error) => {
        failure = explain(error);
      });
      if (failure !== this.#unreadable) say(find("notice"), (this.#unreadable = failure));
      if (now === undefined) return;
      if (!file.isLoaded) {
        const { text, version, original } = now ?? { text: "", version: null, original: null };
        Object.assign(file, { text, base: text, version, original, isLoaded: true });
      } else if (now) this.#receive(file, now);
      else return;
      this.#changed(file);
    });
  }

  /** @param {Document} file */
  save(file) {
    return this.#inTurn(async () => {
      const { name, text, version } = file;
      const answer = await call("file/save", { name, text, version });
      if (answer.saved) this.#adopt(file, answer.file, text);
      else this.#receive(file, answer.file);
      const why = file.conflict ? "Choose which text to keep." : "Look at it, and save again.";
      say(find("notice"), answer.saved ? "" : `Not saved: the file changed on disk. ${why}`);
      this.#changed(file);
    });
  }

  /**
   * @param {Document} file
   * @param {"page" | "disk"} keep
   */
  resolve(file, keep) {
    return this.#inTurn(async () => {
      if (!file.conflict) return;
      const { name, text, version } = file;
      const answer = await call("file/resolve", { name, text, version, keep });
      this.#adopt(file, answer.file, text);
      const other = keep === "page" ? "The text that was on disk" : "Your text";
      say(find("notice"), `${other} is in ${answer.aside}.`);
      this.#changed(file);
    });
  }

  /**
   * @param {Document} file
   * @param {FileState} now
   */
  #receive(file, now) {
    file.conflict = null;
    if (now.version === null) {
      // Some editors delete a file for a moment while they save it, which must not be a conflict.
      Object.assign(file, { isDeleted: true, version: null });
      return;
    }
    file.isDeleted = false;
    if (now.text === file.base) Object.assign(file, now, { text: file.text });
    else if (file.text !== file.base && file.text !== now.text) file.conflict = now;
    else {
      if (file.text !== now.text) {
        say(find("notice"), `${file.name} changed on disk. Ctrl+Z brings back the earlier text.`);
      }
      this.#adopt(file, now, file.text);
    }
  }

  /**
   * @param {Document} file
   * @param {FileState} now
   * @param {string} replaced The text that may give way to it. What was typed since then stays.
   */
  #adopt(file, now, replaced) {
    const { text: base, version, original } = now;
    Object.assign(file, { base, version, original, conflict: null, isDeleted: false });
    if (file.text === replaced && file.text !== now.text) this.#replace(file, now.text);
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#turn = this.#turn.then(work).catch((error) => say(find("notice"), explain(error)));
    return this.#turn;
  }
}
