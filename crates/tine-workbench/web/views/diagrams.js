// The picture and the alphabet of any process or composite.

import { Activity } from "../activity.js";
import { fileName, fill, find, html } from "../dom.js";
import { markStale } from "./results.js";
import { Viewport } from "./viewport.js";

/** @import { Question } from "../protocol.js" */

export class Diagrams {
  #activity = new Activity(find("diagrams-activity"));
  #viewport = new Viewport(find("diagram"));
  #drawn = find("drawn", HTMLSelectElement);
  #view = find("view", HTMLSelectElement);
  #most = find("most", HTMLInputElement);
  /** @type {Question | null} */
  #question = null;
  #target = "";

  constructor() {
    for (const control of [this.#drawn, this.#view, this.#most]) {
      control.addEventListener("input", () => this.#draw());
    }
  }

  switchModel() {
    this.#target = "";
    this.#viewport.clear();
    for (const id of ["drawn", "caption", "alphabet"]) fill(find(id), []);
  }

  expire() {
    this.#question = null;
    this.#activity.cancel();
    markStale("diagrams", true);
  }

  /**
   * It draws the target until something else is chosen, and again once the target changes.
   * @param {Question} question
   */
  update(question) {
    const chosen = question.target === this.#target ? this.#drawn.value : question.target;
    fill(
      this.#drawn,
      [...find("target").children].map((option) => option.cloneNode(true)),
    );
    this.#drawn.value = chosen;
    this.#drawn.value ||= question.target;
    this.#target = question.target;
    this.#question = question;
    return this.#draw();
  }

  async #draw() {
    if (!this.#question) return;
    const { name } = this.#question.subject;
    markStale("diagrams", true);
    const [target, view] = [this.#drawn.value, this.#view.value];
    this.#most.disabled = view === "structure";
    if (!this.#most.checkValidity()) {
      this.#activity.cancel();
      return this.#activity.fail(`a diagram has from 1 to ${this.#most.max} states`);
    }
    const most = this.#most.value && !this.#most.disabled ? this.#most.valueAsNumber : null;
    /** @type {{ svg: string, caption: string, actions: string, folded: string[], alphabet: string[] | null } | null} */
    const answer = await this.#activity.run("diagram", { ...this.#question, target, view, most });
    if (!answer) return;
    markStale("diagrams", false);
    find("caption").textContent = answer.caption;
    const labels = answer.alphabet?.map((label) => html("li", {}, label)) ?? [];
    fill(find("alphabet"), [
      html(
        "summary",
        {},
        `Alphabet, ${answer.actions}: `,
        html("code", {}, answer.folded.join(", ")),
      ),
      html("ul", {}, ...labels),
    ]);
    this.#viewport.show(fileName(name, target, view), answer.svg);
  }
}
