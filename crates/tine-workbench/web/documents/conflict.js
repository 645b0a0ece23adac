// The banner for a file that has changed both on disk and in the page.

import { fill, find, html } from "../dom.js";

/** @import { Document } from "./document.js" */

/** @param {Document} file */
export function showConflict({ conflict, text }) {
  find("conflict").hidden = !conflict;
  if (!conflict) return;
  const [mine, theirs] = [text.split("\n"), conflict.text.split("\n")];
  fill(find("conflict-page"), marked(mine, theirs));
  fill(find("conflict-disk"), marked(theirs, mine));
}

/**
 * The lines from the first difference to the last. Those that the other text lacks are marked.
 * @param {string[]} lines
 * @param {string[]} others
 */
function marked(lines, others) {
  const [most, known] = [Math.min(lines.length, others.length), new Set(others)];
  let [head, tail] = [0, 0];
  while (head < most && lines[head] === others[head]) head += 1;
  while (head + tail < most && lines.at(-1 - tail) === others.at(-1 - tail)) tail += 1;
  const first = Math.max(head - 1, 0);
  return lines.slice(first, lines.length - tail + 1).map((line, index) => {
    const number = html("span", { class: "faint" }, `${first + index + 1}  `);
    return html("div", { class: !known.has(line) && "differs" }, number, line);
  });
}
