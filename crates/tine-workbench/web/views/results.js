// What the views of a check share: running it, and showing a result with its evidence.

import { Activity } from "../activity.js";
import { find, html } from "../dom.js";

/** @import { Question, Report, Verdict } from "../protocol.js" */

/** @typedef {(counterexample: unknown, step?: number) => void} Replay */

export const WORDS = { holds: "ok", violated: "FAIL", unknown: "unknown" };
/** A line of evidence that is a step of the run, perhaps within the bracket round a cycle. */
const STEP = /^[ ┌>│└─↻]*(\d+) {2}/;
/** Of a longer run, only this many steps at each end are shown at first. */
const STEPS_AT_EACH_END = 8;

/** @param {Verdict} verdict */
export function sign(verdict) {
  return html("span", { class: `sign ${verdict}` }, WORDS[verdict]);
}

/**
 * Dims a panel whose contents are of an earlier text, so that they cannot be taken for current.
 * @param {string} panel
 * @param {boolean} isStale
 */
export function markStale(panel, isStale) {
  find(panel).querySelector(".content")?.toggleAttribute("inert", isStale);
}

/** A check that runs by itself under a time limit, and without one when it is asked for. */
export class Checker {
  #panel;
  #activity;
  #options;
  #show;
  /** @type {Question | null} */
  #question = null;
  /** The button was pressed before the user had paused. */
  #isOwed = false;
  /** Its options have changed since it last ran. */
  isAbandoned = false;

  /**
   * @param {string} panel
   * @param {() => object} options
   * @param {(report: Report, question: Question) => void} show
   */
  constructor(panel, options, show) {
    this.#panel = panel;
    this.#activity = new Activity(find(`${panel}-activity`));
    this.#options = options;
    this.#show = show;
  }

  expire() {
    this.#question = null;
    this.#isOwed = false;
    this.abandon();
  }

  abandon() {
    this.isAbandoned = true;
    this.#activity.cancel();
    markStale(this.#panel, true);
  }

  /** @param {Question} question */
  update(question) {
    this.#question = question;
    return this.run(this.#isOwed);
  }

  /** @param {boolean} asked */
  async run(asked) {
    const question = this.#question;
    this.#isOwed = asked && !question;
    if (!question) return;
    this.isAbandoned = false;
    markStale(this.#panel, true);
    /** @type {Report | null} */
    const report = await this.#activity.run("check", { ...question, ...this.#options(), asked });
    if (!report) return;
    if (!asked && report.results.some(({ reason }) => reason === "out of time")) {
      report.notes.push(
        "a check that starts by itself is given 15 seconds; press Check to let it finish",
      );
    }
    this.#show(report, question);
    markStale(this.#panel, false);
  }
}

/**
 * @param {Report} report
 * @param {number} index
 * @param {boolean} isOpen
 * @param {Replay} replay
 */
export function resultCard(report, index, isOpen, replay) {
  const { verdict, headline, evidence, steps, counterexample } = report.results[index];
  const heading = [sign(verdict), html("span", { class: "headline" }, headline)];
  if (evidence.length === 0)
    return html("div", { class: "result" }, html("div", { class: "heading" }, ...heading));
  const lines = evidence.map((line) => {
    const step = Number(STEP.exec(line)?.[1]);
    const click = () => replay(counterexample, step);
    return step <= (steps ?? 0)
      ? html("div", { class: "step", click }, line)
      : html("div", {}, line);
  });
  return html(
    "div",
    { class: "result" },
    html(
      "details",
      { open: isOpen },
      html("summary", { class: "heading" }, ...heading),
      html("pre", {}, ...abridged(lines)),
    ),
    steps !== null &&
      html("button", { class: "replay", click: () => replay(counterexample) }, "Replay"),
  );
}

/**
 * Puts the middle of a long run behind a button, so that what follows the run stays in view.
 * @param {HTMLElement[]} lines
 */
function abridged(lines) {
  const steps = lines.filter((line) => line.classList.contains("step"));
  if (steps.length <= 3 * STEPS_AT_EACH_END) return lines;
  const [from, to] = [STEPS_AT_EACH_END, steps.length - STEPS_AT_EACH_END].map((index) =>
    lines.indexOf(steps[index]),
  );
  const click = () => gap.replaceWith(...lines.slice(from, to));
  const label = `Show ${steps.length - 2 * STEPS_AT_EACH_END} more steps`;
  /** @type {HTMLElement} */
  const gap = html("div", {}, html("button", { class: "link", click }, label));
  return [...lines.slice(0, from), gap, ...lines.slice(to)];
}

/** @param {Report} report An error that the constants cause is left to the banner above. */
export function remarks({ problems, notes, blames_constants: blamesConstants }) {
  const errors = problems.filter(({ severity }) => severity === "error" && !blamesConstants);
  return [
    ...errors.map(({ line, message, help }) => {
      const advice = help ? `; ${help}` : "";
      return html(
        "p",
        { class: "bad" },
        `error${line ? ` on line ${line}` : ""}: ${message}${advice}`,
      );
    }),
    ...notes.map((note) => html("p", { class: "faint" }, `note: ${note}`)),
  ];
}
