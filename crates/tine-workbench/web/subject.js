// Which target the views are about, and the constants that it is built with.

import { fill, find, html } from "./dom.js";
import { Memory } from "./storage.js";

/** @import { Analysis } from "./protocol.js" */

export class SubjectBar {
  #menu = find("target", HTMLSelectElement);
  #constants = find("constants");
  /** @type {Map<string, HTMLInputElement>} */
  #inputs = new Map();
  /** @type {Map<string, string>} */
  #overrides = new Map();
  /** @type {Map<string, string>} Overrides of names that an edit removed, and may bring back. */
  #dormant = new Map();
  /** @type {string | null} The user's own choice, which outlasts edits. */
  #chosen = null;
  #memory = new Memory("");
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = () => {
      this.#memory.set("subject", { constants: this.constants, target: this.#chosen });
      changed();
    };
    this.#menu.addEventListener("change", () => {
      this.#chosen = this.#menu.value;
      this.#changed();
    });
  }

  /** Empty if the model has no process. */
  get target() {
    return this.#menu.value;
  }

  get constants() {
    return Object.fromEntries(this.#overrides);
  }

  /** @param {boolean} isAtFault Whether the overrides cause an error. */
  blame(isAtFault) {
    for (const [name, input] of this.#inputs) {
      input.ariaInvalid = String(isAtFault && this.#overrides.has(name));
    }
  }

  /** @param {Memory} memory */
  switchModel(memory) {
    const { target = null, constants = {} } = memory.get("subject") ?? {};
    this.#memory = memory;
    this.#chosen = target;
    this.#overrides = new Map(Object.entries(constants));
    this.#dormant.clear();
    this.#inputs.clear();
    fill(this.#menu, []);
    fill(this.#constants, []);
  }

  /**
   * @param {Analysis} analysis Of a valid model.
   * @returns {boolean} Whether the overrides have changed, so that the analysis must be made again.
   */
  update(analysis) {
    const definitions = [...analysis.composites, ...analysis.processes];
    const [before, names] = [this.target, definitions.map(({ name }) => name)];
    const hasDefault =
      analysis.composites.length === 0 && names.length > 1 && !names.includes("DEFAULT");
    if (hasDefault) names.unshift("DEFAULT");
    listTargets(this.#menu, analysis, hasDefault ? ["DEFAULT"] : []);
    const wanted = [this.#chosen, analysis.target, before, names[0]];
    this.#menu.value = wanted.find((name) => name && names.includes(name)) ?? "";

    const parameters = definitions.find(({ name }) => name === this.target)?.parameters ?? [];
    const values = new Map([...parameters, ...analysis.constants]);
    const [all, earlier] = [[...this.#dormant, ...this.#overrides], JSON.stringify(this.constants)];
    this.#overrides = new Map(all.filter(([name]) => values.has(name)));
    this.#dormant = new Map(all.filter(([name]) => !values.has(name)));
    if ([...values.keys()].join() !== [...this.#inputs.keys()].join()) {
      this.#inputs.clear();
      fill(
        this.#constants,
        [...values.keys()].map((name) => this.#field(name)),
      );
    }
    for (const [name, input] of this.#inputs) {
      const value = values.get(name) ?? "";
      if (value) input.type = /^-?\d+$/.test(value) ? "number" : "text";
      input.placeholder = value;
      if (input !== document.activeElement) input.value = this.#overrides.get(name) ?? value;
      input.parentElement?.classList.toggle("overridden", this.#overrides.has(name));
    }
    return JSON.stringify(this.constants) !== earlier;
  }

  /** @param {string} name */
  #field(name) {
    /** @param {string} value */
    const set = (value) => {
      if (value === "") this.#overrides.delete(name);
      else this.#overrides.set(name, value);
      this.#changed();
    };
    /** @type {HTMLInputElement} */
    const input = html("input", { input: () => set(input.value.trim()) });
    const label = html("label", {}, name, input);
    const reset = html(
      "button",
      { title: `Use the model's own ${name}`, click: () => set("") },
      "reset",
    );
    label.append(reset);
    input.ariaLabel = name;
    reset.ariaLabel = reset.title;
    this.#inputs.set(name, input);
    return label;
  }
}

/**
 * @param {HTMLSelectElement} menu
 * @param {Analysis} analysis
 * @param {string[]} others
 */
function listTargets(menu, { composites, processes }, others) {
  /** @param {string} name */
  const option = (name) => html("option", { value: name }, name);
  const groups = Object.entries({ Composites: composites, Processes: processes })
    .filter(([, members]) => members.length > 0)
    .map(([label, members]) =>
      html("optgroup", { label }, ...members.map(({ name }) => option(name))),
    );
  fill(menu, [...others.map(option), ...groups]);
}
