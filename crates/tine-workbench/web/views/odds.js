// How likely a step or an assert is, and how soon the step comes.

import { Activity } from "../activity.js";
import { fileName, fill, find, html } from "../dom.js";
import { Memory } from "../storage.js";
import { markStale } from "./results.js";
import { Viewport } from "./viewport.js";

/** @import { Figures, Question } from "../protocol.js" */

const HINT = "Name an action or an assert, and press Compute.";

export class Odds {
  #activity = new Activity(find("odds-activity"));
  #viewport = new Viewport(find("odds-plot"));
  #form = find("odds-form", HTMLFormElement);
  #kind = find("odds-kind", HTMLSelectElement);
  #goal = find("odds-goal", HTMLInputElement);
  #within = find("odds-within", HTMLInputElement);
  #count = find("odds-count", HTMLInputElement);
  #isFair = find("odds-fair", HTMLInputElement);
  /** @type {Question | null} */
  #question = null;
  /** The button was pressed before the user had paused. */
  #isOwed = false;
  #memory = new Memory("");
  #fields = [this.#kind, this.#goal, this.#within, this.#count];

  constructor() {
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.#compute(true);
    });
    this.#form.addEventListener("input", () => {
      this.#memory.set(
        "odds",
        this.#fields.map(({ value }) => value),
      );
      this.#enableFields();
      this.#activity.cancel();
      markStale("odds", true);
    });
  }

  /** @param {Memory} memory */
  switchModel(memory) {
    this.#memory = memory;
    const values = memory.get("odds") ?? ["reach"];
    this.#fields.forEach((field, index) => (field.value = values[index] ?? ""));
    this.#enableFields();
    this.#show(null);
  }

  #enableFields() {
    this.#within.disabled = this.#count.disabled = this.#kind.value === "assert";
  }

  expire() {
    this.#question = null;
    this.#isOwed = false;
    this.#activity.cancel();
    markStale("odds", true);
  }

  /** @param {Question} question */
  update(question) {
    this.#question = question;
    return this.#compute(this.#isOwed);
  }

  /** @param {boolean} asked */
  async #compute(asked) {
    this.#isOwed = asked && !this.#question;
    if (!this.#question) return;
    const goal = this.#goal.value.trim();
    if (!goal || !this.#form.checkValidity()) return this.#show(null);
    markStale("odds", true);
    const figures = await this.#activity.run("odds", {
      ...this.#question,
      goal: { [this.#kind.value]: goal },
      within: this.#within.value ? this.#within.valueAsNumber : null,
      count: this.#count.value.trim() || null,
      fair: this.#isFair.checked,
      asked,
    });
    if (figures) this.#show(figures);
  }

  /** @param {Figures | null} figures */
  #show(figures) {
    markStale("odds", false);
    const notes = (figures?.notes ?? [HINT]).map((note) => html("p", { class: "faint" }, note));
    fill(find("odds-figures"), [figures && table(figures), ...notes]);
    find("odds-plot").hidden = !figures?.svg;
    if (!figures?.svg || !this.#question) return;
    const { subject, target } = this.#question;
    this.#viewport.show(fileName(subject.name, target, "odds", this.#goal.value), figures.svg);
  }
}

/** @param {Figures} figures */
function table({ schedulers, rows }) {
  const headings = schedulers.map((name) => html("th", { scope: "col" }, name));
  const lines = rows.map(([name, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, name), ...cells.map((it) => html("td", {}, it))),
  );
  const head = html("thead", {}, html("tr", {}, html("th", {}, "scheduler"), ...headings));
  return html("table", {}, head, html("tbody", {}, ...lines));
}
