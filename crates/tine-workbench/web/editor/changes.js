// A new version of a text, as an edit that disturbs the caret and the folds little.

/**
 * One change, without what the texts share at their ends.
 * @param {string} before
 * @param {string} after
 */
export function difference(before, after) {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head += 1;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

/**
 * Where an offset is after a change of spaces alone.
 * @param {number} offset
 * @param {string} before
 * @param {string} after
 */
export function afterFormatting(offset, before, after) {
  let [left, at] = [before.slice(0, offset).replace(/\s/g, "").length, 0];
  for (; left > 0 && at < after.length; at += 1) if (/\S/.test(after[at])) left -= 1;
  return at;
}
