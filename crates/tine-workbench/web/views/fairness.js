// The table of asserts against kinds of fairness.

import { fill, find, html } from "../dom.js";
import { Memory } from "../storage.js";
import { Checker, remarks, resultCard, WORDS } from "./results.js";

/** @import { Question, Report } from "../protocol.js" */
/** @import { Replay } from "./results.js" */

/** @type {Record<string, string>} */
const MEANINGS = {
  none: "Every run counts.",
  weak: "A process that stays enabled moves.",
  strong: "A process that is enabled again and again moves.",
  probabilistic: "Coins fall at random, and a weakly fair adversary picks the moves.",
  choice: "Moves and coins are all random. This is LTSA's fair choice.",
};

export class Fairness {
  #checker;
  #modes;
  #replay;
  #optional = find("optional", HTMLInputElement);
  #memory = new Memory("");

  /**
   * @param {string[]} modes
   * @param {Replay} replay
   */
  constructor(modes, replay) {
    this.#modes = modes;
    this.#replay = replay;
    const optional = this.#optional;
    const options = () => ({ scope: "fairness", optional: optional.value });
    this.#checker = new Checker("fairness", options, (report) => this.#show(report));
    optional.addEventListener("input", () => {
      this.#memory.set("optional", optional.value);
      this.#checker.abandon();
    });
    optional.addEventListener("blur", () => this.#checker.isAbandoned && this.#checker.run(false));
    optional.addEventListener("change", () => this.#checker.run(false));
    find("check-fairness").addEventListener("click", () => this.#checker.run(true));
  }

  /** @param {Memory} memory */
  switchModel(memory) {
    this.#memory = memory;
    this.#optional.value = memory.get("optional") ?? "";
    for (const id of ["fairness-table", "fairness-evidence"]) fill(find(id), []);
  }

  expire() {
    this.#checker.expire();
  }

  /** @param {Question} question */
  update(question) {
    return this.#checker.update(question);
  }

  /** @param {Report} report */
  #show(report) {
    // Such an error is about what was asked, so the table would answer another question.
    const isMisasked = report.problems.some((it) => it.severity === "error" && it.line === null);
    this.#optional.ariaInvalid = String(isMisasked && this.#optional.value !== "");
    if (isMisasked) {
      fill(find("fairness-table"), []);
      return fill(find("fairness-evidence"), remarks(report));
    }
    const asserts = [...new Set(report.results.map(({ property }) => property))];
    const headings = this.#modes.map((mode) =>
      html("th", { scope: "col", title: MEANINGS[mode] }, mode),
    );
    const rows = asserts.map((name) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, name),
        ...this.#modes.map((mode) => this.#cell(report, name, mode)),
      ),
    );
    const head = html("thead", {}, html("tr", {}, html("th", {}, "assert"), ...headings));
    const hasAsserts = asserts.length > 0;
    const reasons = [...new Set(report.results.flatMap(({ reason }) => reason ?? []))];
    fill(find("fairness-table"), [
      hasAsserts && html("table", {}, head, html("tbody", {}, ...rows)),
      reasons.length > 0 && html("p", { class: "doubt" }, `unknown: ${reasons.join("; ")}`),
    ]);
    const hint = hasAsserts
      ? "Choose a cell to see its evidence."
      : "There is no assert to judge for this target.";
    const meanings = this.#modes.flatMap((mode) => [
      html("dt", {}, mode),
      html("dd", {}, MEANINGS[mode]),
    ]);
    fill(find("fairness-evidence"), [
      html("p", {}, hint),
      hasAsserts && html("dl", {}, ...meanings),
      ...remarks(report),
    ]);
    const cells = [...find("fairness-table").querySelectorAll("button")];
    cells.find((cell) => cell.value === this.#memory.get("cell"))?.click();
  }

  /**
   * A safety assert has one result for all columns.
   * @param {Report} report
   * @param {string | null} name
   * @param {string} mode
   */
  #cell(report, name, mode) {
    const index = report.results.findIndex(
      (it) => it.property === name && (it.fairness ?? mode) === mode,
    );
    if (index < 0) return html("td");
    const { verdict, fairness } = report.results[index];
    const click = () => {
      this.#memory.set("cell", button.value);
      for (const other of find("fairness-table").querySelectorAll("button")) {
        other.ariaPressed = String(other === button);
      }
      const meaning = fairness
        ? `${mode}: ${MEANINGS[mode]}`
        : "A safety assert does not depend on fairness.";
      fill(find("fairness-evidence"), [
        html("p", { class: "faint" }, meaning),
        resultCard(report, index, true, this.#replay),
        ...remarks(report),
      ]);
    };
    const label = `${name}, ${mode}: ${WORDS[verdict]}`;
    const attributes = {
      class: `sign ${verdict}`,
      value: `${name} ${mode}`,
      "aria-label": label,
      "aria-pressed": "false",
      click,
    };
    /** @type {HTMLButtonElement} */
    const button = html("button", attributes, WORDS[verdict]);
    return html("td", {}, button);
  }
}
