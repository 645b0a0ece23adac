// What the checker has said about stretches of the text. Each follows the edits until it is said
// again.

import {
  Decoration,
  EditorView,
  foldService,
  StateEffect,
  StateField,
} from "../vendor/codemirror.js";

/** @import { Mark } from "../protocol.js" */

/** @param {{ isShown: boolean, outlastsEdits: boolean }} options */
function layer({ isShown, outlastsEdits }) {
  /** @type {import("../vendor/codemirror.js").StateEffectType<Mark[]>} */
  const set = StateEffect.define();
  const field = StateField.define({
    create: () => Decoration.none,
    update(marks, transaction) {
      const given = transaction.effects.findLast((effect) => effect.is(set));
      if (given) return decorations(given.value, transaction.newDoc.length);
      const isLost = transaction.docChanged && !outlastsEdits;
      return isLost ? Decoration.none : marks.map(transaction.changes);
    },
    provide: (field) => (isShown ? EditorView.decorations.from(field) : []),
  });
  return { set, field };
}

/**
 * @param {Mark[]} marks
 * @param {number} length
 */
function decorations(marks, length) {
  const visible = marks.filter(([from, to]) => from < to && to <= length);
  const ranges = visible.map(([from, to, style]) =>
    Decoration.mark({ class: style }).range(from, to),
  );
  return Decoration.set(ranges, true);
}

export const LAYERS = {
  tokens: layer({ isShown: true, outlastsEdits: true }),
  problems: layer({ isShown: true, outlastsEdits: true }),
  places: layer({ isShown: true, outlastsEdits: false }),
  folds: layer({ isShown: false, outlastsEdits: true }),
};

export const marks = [
  Object.values(LAYERS).map(({ field }) => field),
  foldService.of((state, lineStart, lineEnd) => {
    let end = lineEnd;
    state.field(LAYERS.folds.field).between(lineStart, lineEnd, (from, to) => {
      if (from >= lineStart) end = Math.max(end, to);
    });
    return end > lineEnd ? { from: lineEnd, to: end } : null;
  }),
];
