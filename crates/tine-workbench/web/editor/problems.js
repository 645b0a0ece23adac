// Errors and warnings: underlined in the text, and listed under it.

import { fill, find, html } from "../dom.js";

/** @import { Problem } from "../protocol.js" */
/** @import { Editor } from "./editor.js" */

/**
 * @param {Editor} editor
 * @param {Problem[]} problems Of the editor's text as it is now. Repeats are shown once.
 */
export function showProblems(editor, problems) {
  const distinct = [
    ...new Map(problems.map((each) => [`${each.span} ${each.message}`, each])).values(),
  ];
  editor.setProblems(distinct.flatMap(({ span, severity }) => (span ? [[...span, severity]] : [])));
  fill(
    find("problems"),
    distinct.map((problem) => row(editor, problem)),
  );
}

/**
 * @param {Editor} editor
 * @param {Problem} problem
 */
function row(editor, { severity, message, help, line, span, repair }) {
  const { version } = editor;
  const mend = () => repair && editor.version === version && editor.apply(repair.edits);
  const select = () => span && editor.version === version && editor.select(span);
  return html(
    "li",
    { class: severity },
    html("b", {}, severity),
    span && html("button", { class: "link", click: select }, `line ${line}`),
    html("span", {}, message),
    help !== repair?.title && help && html("span", { class: "faint" }, help),
    repair && html("button", { click: mend }, repair.title),
  );
}
