// Stepping through a model by hand, at random, or along a counterexample.

import { Activity } from "../../activity.js";
import { sleep } from "../../api.js";
import { fileName, fill, find, html } from "../../dom.js";
import { Memory } from "../../storage.js";
import { markStale } from "../results.js";
import { isSame, listRun, markRun, showChoices, showFluents, showStatus } from "./panel.js";
import { Processes } from "./processes.js";
import { Sequence } from "./sequence.js";
import { Session } from "./session.js";

/** @import { Editor } from "../../editor/editor.js" */
/** @import { OpenAnimation, Question, Run, Situation, Step } from "../../protocol.js" */

/**
 * The run as the user last made it. An edit never changes this, so steps that a passing mistake
 * makes impossible return when it is mended.
 * @typedef {{ target: string, title: string, run: unknown[], cycle: number | null }} Intended
 */

/** @typedef {{ session: Session, animation: OpenAnimation, question: Question }} Opened */

export class Animator {
  #editor;
  #activity = new Activity(find("animator-activity"));
  #processes = new Processes();
  #sequence = new Sequence();
  #showsSequence = find("show-sequence", HTMLInputElement);
  #menu = find("menu", HTMLSelectElement);
  #memory = new Memory("");
  /** @type {Opened | null} Null once the model has changed. */
  #opened = null;
  /** @type {{ run: Run, at: number, situation: Situation } | null} It changes only with an answer. */
  #shown = null;
  /** The step that was last asked for, from which the next key or click counts. */
  #aim = 0;
  /** Counts the moves asked for, so that the answer to an overtaken one is dropped. */
  #moves = 0;
  /** @type {object | null} Identifies the autoplay in progress. */
  #playing = null;
  #isVisible = false;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    /** @type {(id: string, action: () => unknown) => void} */
    const byHand = (id, action) => find(id).addEventListener("click", () => this.#byHand(action));
    byHand("restart", () => this.#go(0));
    byHand("undo", () => this.#go(this.#aim - 1));
    byHand("redo", () => this.#advance());
    find("play").addEventListener("click", () => (this.#playing ? this.#pause() : this.#play()));
    find("picture").addEventListener("change", () => this.#showPicture());
    this.#menu.addEventListener("change", async () => {
      this.#memory.set("menu", this.#menu.value);
      if (await this.#go(this.#aim)) await this.#takeAutomatic();
    });
    find("run").addEventListener("keydown", (event) => {
      const change = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!change) return;
      event.preventDefault();
      this.#byHand(() => this.#go(this.#aim + change));
    });
  }

  /** @param {Memory} memory */
  switchModel(memory) {
    this.#memory = memory;
    for (const id of ["status", "choices", "fluents", "run", "processes"]) fill(find(id), []);
    this.#sequence.clear();
  }

  expire() {
    this.#pause();
    this.#activity.cancel();
    this.#moves += 1;
    this.#opened = this.#shown = null;
    markStale("animator", true);
  }

  /** @param {boolean} isVisible */
  setVisible(isVisible) {
    if (isVisible === this.#isVisible) return;
    this.#isVisible = isVisible;
    this.#pause();
    this.#markSource();
  }

  /**
   * The run is kept across an edit, as far as the new model can follow it.
   * @param {Question} question
   */
  async update(question) {
    /** @type {Intended | null} */
    const kept = this.#memory.get("run");
    const intended = kept?.target === question.target ? kept : null;
    const animation = await this.#open(question, { run: intended?.run, cycle: intended?.cycle });
    if (!animation) return;
    const { steps, cycle, fault } = animation;
    const hasLostCycle = intended && intended.cycle !== null && cycle === null;
    const remark = fault ?? (hasLostCycle ? "Its cycle no longer returns to its start." : null);
    const run = { title: intended?.title ?? animation.title, steps, cycle, fault: remark };
    const at = intended ? this.#memory.get("at") : 0;
    const isShown = await this.#show(run, at === intended?.run.length ? steps.length : at);
    if (isShown && !intended?.run.length) await this.#takeAutomatic();
  }

  /**
   * @param {Question} question
   * @param {unknown} counterexample
   * @param {number} [step] By default, the last.
   */
  async replay(question, counterexample, step = Infinity) {
    this.#showsSequence.checked = true;
    const animation = await this.#open(question, { counterexample });
    if (!animation || !(await this.#go(step, animation))) return;
    find("run")
      .querySelector(/** @type {"button"} */ ("[aria-current]"))
      ?.focus({ preventScroll: true });
  }

  /**
   * @param {Question} question
   * @param {object} start
   */
  async #open(question, start) {
    this.expire();
    const session = new Session({ ...question, ...start }, this.#activity.queue);
    /** @type {OpenAnimation | null} */
    const animation = await this.#activity.run("animator/open", session.request);
    if (!animation) return null;
    this.#opened = { session, animation, question };
    this.#processes.open(session, animation);
    const { menus } = animation;
    const options = menus.map((name) => html("option", { value: name }, `menu ${name}`));
    fill(this.#menu, [...options, html("option", { value: "" }, "every action")]);
    // LTSA opens the menu that is named RUN.
    const wanted = [this.#memory.get("menu"), "RUN", menus[0]];
    this.#menu.value = wanted.find((name) => name === "" || menus.includes(name)) ?? "";
    this.#menu.hidden = menus.length === 0;
    return animation;
  }

  /** @param {() => unknown} action */
  #byHand(action) {
    this.#pause();
    action();
  }

  /**
   * A move that the user made, which is remembered.
   * @param {number} at
   * @param {Run} [other] A run to take the place of the present one.
   */
  async #go(at, other) {
    const [run, target] = [other ?? this.#shown?.run, this.#opened?.question.target];
    if (!run || !(await this.#show(run, at))) return false;
    this.#memory.set("at", this.#aim);
    if (other) {
      const { title, cycle, steps } = other;
      this.#memory.set("run", { target, title, cycle, run: steps.map((it) => it.identity) });
    }
    this.#markSource({ isRevealed: true });
    return true;
  }

  /**
   * @param {Run} run
   * @param {number} wanted
   * @returns {Promise<boolean>} False if it failed or was overtaken, and then nothing has changed.
   */
  async #show(run, wanted) {
    if (!this.#opened) return false;
    const [{ session, animation }, move] = [this.#opened, ++this.#moves];
    const at = (this.#aim = Math.max(0, Math.min(wanted, run.steps.length)));
    const steps = run.steps.slice(0, at).map((step) => step.move);
    const request = { steps, menu: this.#menu.value, seed: Math.floor(Math.random() * 2 ** 32) };
    const situation = await session.call("animator/situation", request).catch((error) => {
      if (move !== this.#moves) return;
      this.#aim = this.#shown?.at ?? 0;
      this.#activity.fail(error);
    });
    if (move !== this.#moves || !situation) return false;
    this.#activity.cancel();
    markStale("animator", false);
    if (run !== this.#shown?.run) listRun(run, (at) => this.#byHand(() => this.#go(at)));
    this.#shown = { run, at, situation };
    showStatus(run, at, situation);
    showChoices(situation, run.steps[at], (step) => this.#byHand(() => this.#choose(step)));
    showFluents(animation.fluents, situation);
    markRun(at, situation);
    this.#markSource();
    void this.#showPicture();
    return true;
  }

  /** @param {Step} step */
  async #choose(step) {
    if (await this.#take([step])) await this.#takeAutomatic();
  }

  /** What is not on the menu happens by itself. */
  async #takeAutomatic() {
    const shown = this.#shown;
    if (shown?.situation.automatic.length) await this.#take(shown.situation.automatic);
  }

  /**
   * Steps other than those that lie ahead start a new run from here.
   * @param {Step[]} steps
   */
  async #take(steps) {
    if (!this.#opened || !this.#shown) return false;
    const [{ run, at }, { animation, question }] = [this.#shown, this.#opened];
    if (at + steps.length > animation.longest) {
      this.#activity.fail(`a run may have ${animation.longest} steps; press Restart`);
      return false;
    }
    const isAhead = steps.every((step, index) => isSame(step, run.steps[at + index]));
    const all = [...run.steps.slice(0, at), ...steps];
    const other = { title: question.target, steps: all, cycle: null, fault: null };
    return this.#go(all.length, isAhead ? undefined : other);
  }

  /** The step that lies ahead, or the cycle's first again, or else any. */
  async #advance() {
    if (!this.#shown) return false;
    const { run, situation } = this.#shown;
    if (this.#aim < run.steps.length) return this.#go(this.#aim + 1);
    if (run.cycle !== null) return this.#go(run.cycle + 1);
    return situation.random !== null && this.#take([situation.random]);
  }

  /** It pauses at a step that breaks an assert. */
  async #play() {
    const own = (this.#playing = {});
    const isRunning = () => this.#shown?.situation.status === "running";
    const hasJustBroken = () => this.#shown?.situation.broken.some((it) => it.step === this.#aim);
    find("play").textContent = "Pause";
    let hasMoved = await (isRunning() ? this.#advance() : this.#go(0));
    while (this.#playing === own && hasMoved && isRunning() && !hasJustBroken()) {
      await sleep(Number(find("pace", HTMLSelectElement).value));
      hasMoved = this.#playing === own && (await this.#advance());
    }
    if (this.#playing === own) this.#pause();
  }

  #pause() {
    this.#playing = null;
    find("play").textContent = "Play";
  }

  #markSource({ isRevealed = false } = {}) {
    const locals = (this.#isVisible && this.#shown?.situation.processes) || [];
    const places = new Map(locals.flatMap(({ span }) => (span ? [[span[0], "place"]] : [])));
    const moved = locals.flatMap(({ span, from }) => (span && from !== null ? [span[0]] : []));
    for (const offset of moved) places.set(offset, "place moved");
    this.#editor.setPlaces([...places]);
    if (isRevealed && moved.length > 0) this.#editor.reveal(moved[0]);
  }

  async #showPicture() {
    const showsSequence = this.#showsSequence.checked;
    find("sequence").hidden = !showsSequence;
    find("processes").hidden = showsSequence;
    if (!this.#opened || !this.#shown) return;
    const [{ session, question }, { run, at, situation }] = [this.#opened, this.#shown];
    if (!showsSequence) {
      return this.#processes.show(situation.processes, (offset) => this.#editor.lineOf(offset));
    }
    const name = fileName(question.subject.name, run.title, "sequence");
    await this.#sequence.show(session, run, at, name).catch((error) => {
      this.#sequence.clear();
      this.#activity.fail(error);
    });
  }
}
