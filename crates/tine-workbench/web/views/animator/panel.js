// The animator's words and buttons: the status, the enabled actions, the fluents and the run.

import { fill, find, html, reveal } from "../../dom.js";

/** @import { Run, Situation, Step } from "../../protocol.js" */

const ENDINGS = {
  running: "",
  deadlock: "Deadlock: nothing can happen now. ",
  ended: "END: every process has finished. ",
  failed: "ERROR. ",
};

/**
 * @param {Run} run
 * @param {number} at
 * @param {Situation} situation
 */
export function showStatus({ title, steps, cycle, fault }, at, { status, broken }) {
  const repeats = cycle === null ? "" : `Steps ${cycle + 1} to ${steps.length} repeat for ever.`;
  const asserts = broken.map(({ step, assert }) => `Step ${step} breaks ${assert}. `);
  fill(find("status"), [
    html("b", {}, title),
    `, step ${at} of ${steps.length}. `,
    html("b", { class: status === "ended" ? "good" : "bad" }, ENDINGS[status]),
    html("b", { class: "bad" }, ...asserts.slice(0, 3)),
    fault ?? repeats,
  ]);
}

/**
 * @param {Situation} situation
 * @param {Step | undefined} ahead The run's next step.
 * @param {(step: Step) => void} take
 */
export function showChoices({ choices, unlisted, status }, ahead, take) {
  const before = [...find("choices").querySelectorAll("button")];
  const focused = before.findIndex((it) => it === document.activeElement);
  const more = (/** @type {string} */ text) => html("span", { class: "faint" }, text);
  const button = (/** @type {Step} */ step) => {
    const attributes = { class: isSame(step, ahead) && "ahead", click: () => take(step) };
    return html("button", attributes, ...words(step));
  };
  fill(find("choices"), [
    ...choices.flatMap(({ name, outcomes, unlisted }) => [
      ...outcomes.map(button),
      unlisted > 0 && more(`and ${unlisted.toLocaleString("en")} more outcomes of ${name}`),
    ]),
    unlisted > 0 && more(`and ${unlisted} more actions`),
    choices.length === 0 && status === "running" && more("nothing on the menu; Step goes on"),
  ]);
  if (focused < 0) return;
  const now = [...find("choices").querySelectorAll("button")];
  const same = now.find((it) => it.textContent === before[focused].textContent);
  (same ?? now[Math.min(focused, now.length - 1)] ?? find("status")).focus();
}

/**
 * @param {string[]} all
 * @param {Situation} situation
 */
export function showFluents(all, { fluents }) {
  const truths = new Set(fluents);
  const chip = (/** @type {string} */ name) =>
    html("span", { class: truths.has(name) && "true" }, `${truths.has(name) ? "●" : "○"} ${name}`);
  fill(find("fluents"), all.map(chip));
}

/**
 * @param {Run} run
 * @param {(at: number) => void} go
 */
export function listRun({ steps, cycle }, go) {
  const rows = [null, ...steps].map((step, number) => {
    const count = html("span", { class: "number faint" }, number ? String(number) : "");
    const attributes = { tabindex: -1, click: () => go(number) };
    return html(
      "li",
      { class: cycle !== null && number > cycle && "repeats" },
      html("button", attributes, count, ...(step ? words(step) : ["start"])),
      step?.changes ? html("div", { class: "changes faint" }, step.changes) : null,
    );
  });
  fill(find("run"), rows);
}

/**
 * @param {number} at
 * @param {Situation} situation
 */
export function markRun(at, { broken }) {
  const isInRun = find("run").contains(document.activeElement);
  const rows = find("run").querySelectorAll("button");
  rows.forEach((row, number) => {
    row.ariaCurrent = number === at ? "step" : null;
    row.tabIndex = number === at ? 0 : -1;
    row.classList.toggle("undone", number > at);
  });
  for (const { step, assert } of broken) {
    rows[step].classList.add("breaks");
    rows[step].title = `This step breaks ${assert}`;
  }
  reveal(find("run"), rows[at], { across: false });
  if (isInRun) rows[at].focus({ preventScroll: true });
}

/**
 * @param {Step} step
 * @param {Step | undefined} other
 */
export function isSame(step, other) {
  return JSON.stringify(step.move) === JSON.stringify(other?.move);
}

/** @param {Step} step */
function words({ name, leads }) {
  return [name, leads ? html("span", { class: "faint" }, ` ${leads}`) : null];
}
