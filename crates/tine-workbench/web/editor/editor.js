// The editor. Each model has a state of its own, with its undo history, caret and scroll position.

import { find } from "../dom.js";
import {
  acceptCompletion,
  bracketMatching,
  completionStatus,
  defaultKeymap,
  drawSelection,
  EditorState,
  EditorView,
  foldGutter,
  foldKeymap,
  highlightSpecialChars,
  history,
  historyKeymap,
  insertNewlineKeepIndent,
  isolateHistory,
  keymap,
  lineNumbers,
  moveCompletionSelection,
  openSearchPanel,
  redo,
  search,
  searchKeymap,
} from "../vendor/codemirror.js";
import { difference } from "./changes.js";
import { applyEdits, Language } from "./language.js";
import { LAYERS, marks } from "./marks.js";

/** @import { Analysis, Edit, Mark, Span, Subject } from "../protocol.js" */
/** @import { StateEffect } from "../vendor/codemirror.js" */

export class Editor {
  #view = new EditorView({ parent: find("editor") });
  #extensions;
  #key = "";
  /** @type {Map<string, { state: EditorState, scroll?: StateEffect<unknown> }>} Those not shown. */
  #others = new Map();

  /**
   * @param {(text: string) => void} edited
   * @param {() => Subject} subject
   */
  constructor(edited, subject) {
    const [view, language] = [this.#view, new Language(subject)];
    this.#extensions = [
      lineNumbers(),
      foldGutter({
        foldingChanged: (it) =>
          it.startState.field(LAYERS.folds.field) !== it.state.field(LAYERS.folds.field),
      }),
      history(),
      drawSelection(),
      highlightSpecialChars(),
      bracketMatching(),
      search({ top: true }),
      marks,
      language.extensions,
      keymap.of([
        { key: "Enter", run: insertNewlineKeepIndent },
        { key: "Tab", run: acceptFirstCompletion },
        { key: "Mod-Shift-z", run: redo, preventDefault: true },
        // The page uses Ctrl+Enter to check.
        ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
        ...historyKeymap,
        ...searchKeymap,
        ...foldKeymap,
      ]),
      EditorState.allowMultipleSelections.of(true),
      EditorView.lineWrapping,
      EditorView.scrollMargins.of(() => ({ top: 16, bottom: 16 })),
      EditorView.contentAttributes.of({ "aria-label": "FSP text" }),
      EditorView.updateListener.of((it) => it.docChanged && edited(it.state.doc.toString())),
    ];
    find("find").addEventListener("click", () => openSearchPanel(view));
    find("definition").addEventListener("click", () => language.goToDefinition(view));
    find("rename").addEventListener("click", () => language.rename(view));
    find("format").addEventListener("click", () => language.format(view));
    // The list of errors takes its room from the editor, and must not hide the caret.
    new ResizeObserver(() => view.hasFocus && view.dispatch({ scrollIntoView: true })).observe(
      view.dom,
    );
  }

  /**
   * @param {string} key Names the model.
   * @param {string} text For a model that has not been shown yet.
   */
  show(key, text) {
    if (key === this.#key) return;
    this.setPlaces([]);
    this.#others.set(this.#key, { state: this.#view.state, scroll: this.#view.scrollSnapshot() });
    const { state, scroll } = this.#others.get(key) ?? { state: this.#newState(text) };
    this.#key = key;
    this.#view.setState(state);
    this.#view.dispatch({ effects: scroll ?? EditorView.scrollIntoView(0) });
  }

  /**
   * Changes a model's text, shown or not, as one step of its undo history.
   * @param {string} key
   * @param {string} before
   * @param {string} after
   */
  replaceText(key, before, after) {
    const edit = { changes: difference(before, after), annotations: isolateHistory.of("full") };
    if (key === this.#key) return this.#view.dispatch(edit);
    const state = this.#others.get(key)?.state ?? this.#newState(before);
    this.#others.set(key, { state: state.update(edit).state });
  }

  /**
   * Keeps a model's state under a new key, and frees the old one.
   * @param {string} key
   * @param {string} newKey
   */
  rekey(key, newKey) {
    const kept = this.#others.get(key);
    this.#others.delete(key);
    if (key === this.#key) this.#key = newKey;
    else if (kept) this.#others.set(newKey, kept);
  }

  /** A value that is the same only while the model and its text are. */
  get version() {
    return this.#view.state.doc;
  }

  /** @param {Analysis} analysis */
  setAnalysis({ tokens, folds }) {
    const folded = folds.map(([from, to]) => /** @type {Mark} */ ([from, to, ""]));
    this.#view.dispatch({ effects: [LAYERS.tokens.set.of(tokens), LAYERS.folds.set.of(folded)] });
  }

  /** @param {Mark[]} problems An empty one is put on the character before it, to be seen. */
  setProblems(problems) {
    const text = this.#view.state.doc.toString();
    const widened = problems.map(([from, to, style]) => {
      const end = from < to ? to : Math.max(text.slice(0, to).trimEnd().length, 1);
      return /** @type {Mark} */ ([from < to ? from : end - 1, end, style]);
    });
    this.#view.dispatch({ effects: LAYERS.problems.set.of(widened) });
  }

  /** @param {[offset: number, style: string][]} places Where processes are. The word there is marked. */
  setPlaces(places) {
    const words = places.map(([offset, style]) => {
      const word = /^(\(?[\w.]*\w|[^])/.exec(this.#view.state.sliceDoc(offset, offset + 80));
      return /** @type {Mark} */ ([offset, offset + (word?.[0].length ?? 0), style]);
    });
    this.#view.dispatch({ effects: LAYERS.places.set.of(words) });
  }

  /**
   * @param {number} offset
   * @returns {number} From 1.
   */
  lineOf(offset) {
    const { doc } = this.#view.state;
    return doc.lineAt(Math.min(offset, doc.length)).number;
  }

  /** @param {number} offset It is not scrolled to while the user is in the editor. */
  reveal(offset) {
    if (this.#view.dom.contains(document.activeElement)) return;
    this.#view.dispatch({ effects: EditorView.scrollIntoView(offset) });
  }

  /** @param {Span} span */
  select([anchor, head]) {
    this.#view.focus();
    this.#view.dispatch({ selection: { anchor, head }, scrollIntoView: true });
  }

  /** @param {Edit[]} edits */
  apply(edits) {
    this.select([edits[0].span[1], edits[0].span[1]]);
    applyEdits(this.#view, edits);
  }

  /** @param {string} doc */
  #newState(doc) {
    return EditorState.create({ doc, extensions: this.#extensions });
  }
}

/**
 * With no list open, Tab leaves the editor as usual.
 * @param {EditorView} view
 */
function acceptFirstCompletion(view) {
  if (completionStatus(view.state) !== "active") return false;
  return acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view));
}
