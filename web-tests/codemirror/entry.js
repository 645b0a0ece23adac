// What the page uses of CodeMirror. `npm run bundle` makes `web/vendor/codemirror.js` from this.

export {
  acceptCompletion,
  autocompletion,
  CompletionContext,
  completionStatus,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
export {
  defaultKeymap,
  history,
  historyKeymap,
  insertNewlineKeepIndent,
  isolateHistory,
  redo,
} from "@codemirror/commands";
export { bracketMatching, foldGutter, foldKeymap, foldService } from "@codemirror/language";
export { openSearchPanel, search, searchKeymap } from "@codemirror/search";
export { EditorState, StateEffect, StateEffectType, StateField } from "@codemirror/state";
export {
  Decoration,
  drawSelection,
  EditorView,
  highlightSpecialChars,
  hoverTooltip,
  keymap,
  lineNumbers,
  showDialog,
} from "@codemirror/view";
