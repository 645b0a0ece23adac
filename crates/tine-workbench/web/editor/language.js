// The editor's knowledge of FSP, all of which it asks of the checker.

import { call, explain } from "../api.js";
import { find, html, say } from "../dom.js";
import {
  autocompletion,
  EditorState,
  EditorView,
  hoverTooltip,
  isolateHistory,
  keymap,
  showDialog,
} from "../vendor/codemirror.js";
import { afterFormatting, difference } from "./changes.js";

/** @import { Edit, Subject } from "../protocol.js" */

export class Language {
  #subject;

  /** @param {() => Subject} subject The model in the editor, as it is now. */
  constructor(subject) {
    this.#subject = subject;
  }

  get extensions() {
    /** @type {(action: (view: EditorView) => unknown) => (view: EditorView) => boolean} */
    const handled = (action) => (view) => (void action.call(this, view), true);
    return [
      EditorState.languageData.of(() => [
        { commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", "{"] } },
      ]),
      // A word is chosen with an arrow key first, so that Enter after a new name ends the line.
      autocompletion({ override: [(it) => this.#complete(it)], icons: false, selectOnOpen: false }),
      hoverTooltip((_, offset) => this.#hover(offset), { hideOnChange: true }),
      keymap.of([
        { key: "F12", run: handled(this.goToDefinition) },
        { key: "F2", run: handled(this.rename) },
        { key: "Shift-Alt-f", run: handled(this.format) },
      ]),
      EditorView.domEventHandlers({
        mousedown: (event, view) => {
          const offset = (event.ctrlKey || event.metaKey) && view.posAtCoords(event);
          if (typeof offset !== "number") return false;
          view.dispatch({ selection: { anchor: offset } });
          return handled(this.goToDefinition)(view);
        },
      }),
    ];
  }

  /** @param {EditorView} view */
  async goToDefinition(view) {
    const span = await this.#command(view, "definition");
    if (!span) return;
    const [anchor, head] = span;
    const effects = EditorView.scrollIntoView(anchor, { y: "center" });
    view.dispatch({ selection: { anchor, head }, effects });
  }

  /** @param {EditorView} view */
  async rename(view) {
    const [{ doc }, offset] = [view.state, view.state.selection.main.head];
    const word = view.state.wordAt(offset);
    if (!word) return say(find("notice"), "Put the caret on the name to rename.");
    const input = { name: "name", value: view.state.sliceDoc(word.from, word.to) };
    const dialog = showDialog(view, {
      label: "New name",
      input,
      focus: true,
      submitLabel: "Apply",
    });
    // It is about one name in one text, so it does not outlast the user's attention.
    const box = /** @type {HTMLElement | null} */ (view.dom.querySelector(".cm-dialog"));
    box?.addEventListener("focusout", ({ relatedTarget: next }) => {
      // Submitting moves the focus too, and must come first.
      if (next instanceof Node && !box.contains(next)) {
        setTimeout(() => view.dispatch({ effects: dialog.close }));
      }
    });
    const form = await dialog.result;
    view.dispatch({ effects: dialog.close });
    const name = form && String(new FormData(form).get("name")).trim();
    if (!name || view.state.doc !== doc) return;
    const edits = await this.#command(view, "rename", { name, offset });
    if (edits) applyEdits(view, edits);
  }

  /** @param {EditorView} view */
  async format(view) {
    const [before, after] = [view.state.doc.toString(), await this.#command(view, "format")];
    if (after === null || after === before) return;
    view.dispatch({
      changes: difference(before, after),
      selection: { anchor: afterFormatting(view.state.selection.main.head, before, after) },
      annotations: isolateHistory.of("full"),
      scrollIntoView: true,
    });
  }

  /**
   * @param {EditorView} view
   * @param {string} name
   * @param {object} [more]
   * @returns {Promise<any>} Null if it failed, or if the text has changed since.
   */
  async #command(view, name, more = {}) {
    const { doc, selection } = view.state;
    view.focus();
    try {
      const request = { subject: this.#subject(), offset: selection.main.head, ...more };
      const answer = await call(name, request);
      say(find("notice"), "");
      return view.state.doc === doc ? answer : null;
    } catch (error) {
      say(find("notice"), explain(error));
      return null;
    }
  }

  /** @param {import("../vendor/codemirror.js").CompletionContext} context */
  async #complete(context) {
    const word = context.matchBefore(/[A-Za-z]\w*/);
    if (!word && !context.explicit) return null;
    const request = { subject: this.#subject(), offset: context.pos };
    const options = await call("complete", request).catch(() => []);
    return { from: word?.from ?? context.pos, options, validFor: /^\w*$/ };
  }

  /** @param {number} offset */
  async #hover(offset) {
    const found = await call("hover", { subject: this.#subject(), offset }).catch(() => null);
    if (!found) return null;
    const create = () => ({ dom: html("pre", { class: "hover" }, found.text) });
    return { pos: found.span[0], end: found.span[1], above: true, create };
  }
}

/**
 * As one step of the undo history.
 * @param {EditorView} view
 * @param {Edit[]} edits
 */
export function applyEdits(view, edits) {
  const changes = edits.map(({ span: [from, to], text }) => ({ from, to, insert: text }));
  view.dispatch({ changes, annotations: isolateHistory.of("full") });
}
