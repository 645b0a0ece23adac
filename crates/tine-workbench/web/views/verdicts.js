// Every verdict on the chosen target.

import { fill, find, html, say } from "../dom.js";
import { Checker, remarks, resultCard, WORDS } from "./results.js";

/** @import { Question, Report } from "../protocol.js" */
/** @import { Replay } from "./results.js" */

export class Verdicts {
  #checker;
  #overall = find("overall");

  /**
   * @param {Replay} replay
   * @param {(report: Report) => void} found
   */
  constructor(replay, found) {
    const progress = find("progress", HTMLInputElement);
    const options = () => ({ scope: progress.checked ? "progress" : "declared" });
    this.#checker = new Checker("verdicts", options, (report, { target }) => {
      this.#show(report, target, replay);
      found(report);
    });
    progress.addEventListener("change", () => this.#checker.run(false));
  }

  ask() {
    void this.#checker.run(true);
  }

  switchModel() {
    fill(find("results"), []);
  }

  expire() {
    this.#checker.expire();
    // It keeps its room, so that the tabs hold still.
    this.#overall.className = "sign";
    say(this.#overall, " ");
  }

  /** @param {Question} question */
  update(question) {
    return this.#checker.update(question);
  }

  /**
   * @param {Report} report
   * @param {string} target
   * @param {Replay} replay
   */
  #show(report, target, replay) {
    const own = report.results.find(({ kind }) => kind === "deadlock");
    const size = own?.transitions
      ? `${own.states}, ${own.transitions}`
      : own && `${own.states} visited`;
    const first = report.results.findIndex(({ verdict }) => verdict === "violated");
    fill(find("results"), [
      html("h2", {}, `${target} `, html("span", { class: "faint" }, size ?? "")),
      ...report.results.map((_, index) =>
        resultCard(report, index, index === first || first < 0, replay),
      ),
      ...remarks(report),
    ]);
    this.#overall.className = `sign ${report.verdict}`;
    say(this.#overall, report.verdict === "unknown" ? "?" : WORDS[report.verdict]);
  }
}
