// Joins the parts: an edit is analysed at once, and the views follow when the user pauses.

import { call, explain } from "./api.js";
import { Documents } from "./documents/documents.js";
import { find, say } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { showProblems } from "./editor/problems.js";
import { Tabs } from "./layout.js";
import { Memory } from "./storage.js";
import { SubjectBar } from "./subject.js";
import { Animator } from "./views/animator/animator.js";
import { Diagrams } from "./views/diagrams.js";
import { Fairness } from "./views/fairness.js";
import { Odds } from "./views/odds.js";
import { Verdicts } from "./views/verdicts.js";

/** @import { Shared } from "./links.js" */
/** @import { Analysis, Faults, Hello, Question, Subject } from "./protocol.js" */

/**
 * @typedef {object} View
 * @property {(memory: Memory) => void} switchModel Nothing that it shows is about the new one.
 * @property {() => void} expire The model has changed, so work on it is abandoned.
 * @property {(question: Question) => Promise<void>} update
 */

const PAUSE_MS = 400;

export class Workbench {
  /** @type {Question | null} Null from an edit until the next pause, and while the model is bad. */
  #question = null;
  /** @type {Analysis | null} */
  #analysis = null;
  #edits = 0;
  #isAnalysing = false;
  #pause = 0;
  /** @type {Set<View>} The views that have been given the question. */
  #informed = new Set();

  /** @param {Hello} hello */
  constructor(hello) {
    const memory = new Memory(`${location.pathname} ${hello.server?.identity ?? ""}`);
    const edited = (/** @type {string} */ text) => {
      this.documents.edited(text);
      this.#changed();
    };
    /** @type {Editor} */
    this.editor = new Editor(edited, () => this.#subject());
    this.bar = new SubjectBar(() => this.#changed());
    /** @type {Documents} */
    this.documents = new Documents(hello, memory, this.editor, () => this.#switched());
    this.animator = new Animator(this.editor);
    const replay = this.#replay.bind(this);
    this.verdicts = new Verdicts(replay, (report) => this.#showFaults(report));
    /** @type {Record<string, View>} */
    this.views = {
      verdicts: this.verdicts,
      fairness: new Fairness(hello.modes, replay),
      animator: this.animator,
      diagrams: new Diagrams(),
      odds: new Odds(),
    };
    this.tabs = new Tabs(() => {
      memory.set("tab", this.tabs.selected);
      this.#inform();
    });
    this.tabs.select(memory.get("tab"));
    find("check").addEventListener("click", () => this.#check());
    addEventListener("reconnected", () => this.#changed());
    addEventListener("keydown", (event) => this.#shortcut(event));
  }

  /** @returns {Shared} */
  shared() {
    const { name, text, constants, files } = this.#subject();
    const [{ target }, tab] = [this.bar, this.tabs.selected];
    return { name, text, constants, files: files ?? {}, target, tab };
  }

  /** @param {Shared} shared */
  async openShared({ name, text, files, constants, target, tab }) {
    const parts = Object.entries(files).map(([name, text]) => ({ name, text }));
    const { adopted, notices } = this.documents.adopt([{ name, text }, ...parts]);
    const [opened] = adopted;
    say(find("notice"), notices.join(" "));
    opened.memory.set("subject", { constants, target });
    await this.documents.show(opened);
    this.tabs.select(tab);
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    const check = () => this.#check();
    const actions = { s: () => this.documents.save(), o: () => find("open").click(), enter: check };
    const action = new Map(Object.entries(actions)).get(event.key.toLowerCase());
    if (!action || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
    event.preventDefault();
    void action();
  }

  /** An included file may have changed on disk, so the other views must look again too. */
  #check() {
    this.tabs.select("verdicts");
    for (const view of Object.values(this.views).filter((it) => it !== this.verdicts)) {
      view.expire();
      this.#informed.delete(view);
    }
    this.verdicts.ask();
  }

  /** @returns {Subject} */
  #subject() {
    const { name, text } = this.documents.current;
    return { name, text, constants: this.bar.constants, files: this.documents.imports() };
  }

  #switched() {
    const { memory } = this.documents.current;
    for (const part of [this.bar, ...Object.values(this.views)]) part.switchModel(memory);
    showProblems(this.editor, []);
    say(find("broken"), "");
    this.#changed();
  }

  #changed() {
    this.#edits += 1;
    this.#question = null;
    this.#informed.clear();
    clearTimeout(this.#pause);
    for (const view of Object.values(this.views)) view.expire();
    if (!this.#isAnalysing) void this.#analyse();
  }

  /** One call at a time, until one is of the latest text. */
  async #analyse() {
    const [edits, subject] = [this.#edits, this.#subject()];
    this.#isAnalysing = true;
    /** @type {Analysis | string} */
    const analysis = await call("analyse", { subject }).catch(explain);
    this.#isAnalysing = false;
    if (edits !== this.#edits) return void this.#analyse();
    if (typeof analysis === "string") return say(find("broken"), analysis);
    const isTextSound = analysis.valid || analysis.blames_constants;
    if (isTextSound && this.bar.update(analysis)) return void this.#analyse();

    this.#analysis = analysis;
    this.editor.setAnalysis(analysis);
    this.#showFaults(analysis);
    this.#pause = setTimeout(() => {
      const { target } = this.bar;
      const empty = target ? "" : "Define a process, such as SWITCH = (on -> off -> SWITCH).";
      const obstacle = analysis.valid ? empty : "The model has errors, which are listed under it.";
      if (!analysis.blames_constants) say(find("broken"), obstacle);
      if (!obstacle) this.#question = { subject, target };
      this.#inform();
    }, PAUSE_MS);
  }

  /** Verdicts are always sought. Other views wait until they are looked at. */
  #inform() {
    const selected = this.views[this.tabs.selected];
    this.animator.setVisible(selected === this.animator);
    for (const view of [this.verdicts, selected]) {
      if (!this.#question || !view || this.#informed.has(view)) continue;
      this.#informed.add(view);
      void view.update(this.#question);
    }
  }

  /** @param {Faults} faults Of the analysis, or those that only compiling the target finds. */
  #showFaults({ problems, blames_constants: blamesConstants }) {
    const all = [...(this.#analysis?.problems ?? []), ...problems];
    const error = blamesConstants && all.find(({ severity }) => severity === "error");
    showProblems(this.editor, error ? [] : all);
    this.bar.blame(blamesConstants);
    if (!error) return;
    const values = Object.entries(this.bar.constants).map(([name, value]) => `${name} = ${value}`);
    const where = error.line ? ` on line ${error.line}` : "";
    const advice = "Change or reset the value beside Target.";
    say(
      find("broken"),
      `With ${values.join(", ")} there is an error${where}: ${error.message}. ${advice}`,
    );
  }

  /** @type {import("./views/results.js").Replay} */
  #replay(counterexample, step) {
    if (!this.#question) return;
    this.#informed.add(this.animator);
    this.tabs.select("animator");
    void this.animator.replay(this.#question, counterexample, step);
  }
}
