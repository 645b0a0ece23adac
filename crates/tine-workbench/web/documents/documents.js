// The texts that can be edited, and the menu that chooses among them.

import { call, explain, sleep } from "../api.js";
import { fill, find, html, say } from "../dom.js";
import { isEmbedded } from "../storage.js";
import { showConflict } from "./conflict.js";
import { Disk } from "./disk.js";
import { Document } from "./document.js";
import { listenForFiles, read, write } from "./files.js";

/** @import { Editor } from "../editor/editor.js" */
/** @import { Hello } from "../protocol.js" */
/** @import { Memory } from "../storage.js" */
/** @import { Incoming, Kind } from "./document.js" */

const FOLLOW_MS = 700;
const GROUPS = { file: "On disk", opened: "Opened", example: "Examples" };

export class Documents {
  /** @type {Map<string, Document>} */
  #all = new Map();
  /** @type {Map<string, string>} */
  #summaries = new Map();
  #menu = find("document", HTMLSelectElement);
  #disk = new Disk(this.#replace.bind(this), this.#update.bind(this));
  #memory;
  #editor;
  #switched;
  #hasServer;

  /**
   * @param {Hello} hello
   * @param {Memory} memory
   * @param {Editor} editor
   * @param {() => void} switched
   */
  constructor({ server, examples }, memory, editor, switched) {
    this.#memory = memory;
    this.#editor = editor;
    this.#switched = switched;
    this.#hasServer = Boolean(server);
    for (const name of server?.files ?? []) this.#add("file", name);
    for (const [kind, name] of memory.get("documents") ?? []) this.#add(kind, name);
    for (const { name, summary, text } of examples) {
      const example = this.#add("example", `${name}.lts`);
      example.base = text.replaceAll("\r\n", "\n");
      if (!example.isLoaded) Object.assign(example, { text: example.base, isLoaded: true });
      this.#summaries.set(example.key, summary);
    }
    /** A stand-in until `start`. */
    this.current = [...this.#all.values()][this.#all.size - 1];
    this.#listen();
  }

  #listen() {
    /** @type {(id: string, action: () => unknown) => void} */
    const button = (id, action) => find(id).addEventListener("click", action);
    this.#menu.addEventListener("change", () => {
      say(find("notice"), "");
      void this.show(this.#all.get(this.#menu.value));
    });
    button("new", () => {
      const { adopted } = this.adopt([{ name: this.#unusedName("untitled.lts"), text: "" }]);
      return this.show(adopted[0]);
    });
    button("save", () => this.save());
    button("download", () => this.#download());
    button("revert", () => this.#replace(this.current, this.current.base));
    button("keep-page", () => this.#disk.resolve(this.current, "page"));
    button("keep-disk", () => this.#disk.resolve(this.current, "disk"));
    listenForFiles((files) => this.#open(files));
    addEventListener("beforeunload", (event) => {
      if (!isEmbedded && [...this.#all.values()].some((it) => it.isEdited)) event.preventDefault();
    });
    if (this.#hasServer) addEventListener("focus", () => this.#findNewFiles());
  }

  /** Shows the first text, and follows the current file from then on. */
  async start() {
    for (const each of [this.#all.get(this.#memory.get("current")), ...this.#all.values()]) {
      if (await this.show(each)) break;
    }
    void (async () => {
      for (; this.#hasServer; await sleep(FOLLOW_MS)) {
        if (this.current.kind === "file") await this.#disk.follow(this.current);
        else if (!find("trouble").hidden) await this.#findNewFiles();
      }
    })();
  }

  /**
   * @param {Document | undefined} chosen
   * @returns {Promise<boolean>} False if it cannot be read.
   */
  async show(chosen) {
    if (chosen?.kind === "file" && !chosen.isLoaded) await this.#disk.follow(chosen);
    if (chosen?.isLoaded) {
      this.current = chosen;
      this.#memory.set("current", chosen.key);
      this.#editor.show(chosen.key, chosen.text);
      this.#update(chosen);
      this.#switched();
    }
    this.#list();
    return chosen === this.current;
  }

  /** @param {string} name */
  example(name) {
    return this.#all.get(`example ${name}.lts`);
  }

  /**
   * Adds texts from outside under their own names, by which they include each other. A different
   * text that has such a name is renamed.
   * @param {Incoming[]} texts
   * @returns {{ adopted: Document[], notices: string[] }}
   */
  adopt(texts) {
    const names = texts.map(({ name }) => name);
    /** @type {string[]} */
    const notices = [];
    const adopted = texts.map((incoming) => {
      const { name, text, original = null } = incoming;
      const earlier = this.#all.get(`opened ${name}`);
      if (earlier?.equals(incoming)) return earlier;
      if (earlier) {
        this.#rename(earlier, this.#unusedName(name, names));
        notices.push(`The earlier ${name} is now ${earlier.name}.`);
      }
      const added = this.#add("opened", name);
      Object.assign(added, { text, base: text, original, isLoaded: true });
      added.remember();
      return added;
    });
    if (notices.length > 0) notices.push("An include or import of the old name gets the new file.");
    return { adopted, notices };
  }

  /**
   * The opened files that the current text names, however indirectly.
   * @returns {Record<string, string> | null} Null for a served file, whose imports are on disk.
   */
  imports() {
    if (this.current.kind === "file") return null;
    const opened = [...this.#all.values()].filter((it) => it.kind === "opened");
    const named = new Set([this.current]);
    for (const { text } of named) {
      for (const each of opened) if (text.includes(`${each.name}"`)) named.add(each);
    }
    return Object.fromEntries([...named].slice(1).map(({ name, text }) => [name, text]));
  }

  /** @param {string} text */
  edited(text) {
    this.current.text = text;
    this.#update(this.current);
  }

  /** A page cannot write the files that it was given, so those are downloaded. */
  save() {
    return this.current.kind === "file" ? this.#disk.save(this.current) : this.#download();
  }

  async #download() {
    const [chosen, { text }] = [this.current, this.current];
    try {
      await write(chosen);
      if (chosen.kind === "opened") chosen.base = text;
      this.#update(chosen);
    } catch (error) {
      say(find("notice"), explain(error));
    }
  }

  /** @param {File[]} files */
  async #open(files) {
    const [texts, failures] = [/** @type {Incoming[]} */ ([]), /** @type {string[]} */ ([])];
    for (const file of files) {
      await read(file).then(
        (content) => texts.push({ name: file.name, ...content }),
        (error) => failures.push(`Cannot open ${file.name}: ${error.message}.`),
      );
    }
    const { adopted, notices } = this.adopt(texts);
    say(find("notice"), [...failures, ...notices].join(" "));
    // A graph is opened only so that a model can import it.
    await this.show(adopted.find(({ name }) => !/\.aut$/i.test(name)) ?? this.current);
  }

  async #findNewFiles() {
    const [known, names] = [this.#all.size, await call("file/list").catch(() => [])];
    for (const name of names) this.#add("file", name);
    if (this.#all.size > known) this.#list();
  }

  /**
   * @param {Kind} kind
   * @param {string} name
   */
  #add(kind, name) {
    const added = this.#all.get(`${kind} ${name}`) ?? new Document(kind, name, this.#memory);
    this.#all.set(added.key, added);
    return added;
  }

  /**
   * @param {Document} renamed
   * @param {string} name
   */
  #rename(renamed, name) {
    const { key } = renamed;
    renamed.rename(name, this.#memory);
    this.#all.delete(key);
    this.#all.set(renamed.key, renamed);
    this.#editor.rekey(key, renamed.key);
  }

  /**
   * @param {string} name
   * @param {string[]} [reserved]
   */
  #unusedName(name, reserved = []) {
    const isUsed = (/** @type {string} */ it) =>
      this.#all.has(`opened ${it}`) || reserved.includes(it);
    let unused = name;
    for (let number = 2; isUsed(unused); number += 1) {
      unused = name.replace(/(\.\w+)?$/, `-${number}$1`);
    }
    return unused;
  }

  /**
   * @param {Document} changed
   * @param {string} text
   */
  #replace(changed, text) {
    const before = changed.text;
    changed.text = text;
    this.#editor.replaceText(changed.key, before, text);
  }

  #list() {
    const all = [...this.#all.values()];
    const option = (/** @type {Document} */ { key, kind, name }) => {
      const label = kind === "example" ? name.replace(/\.lts$/, "") : name;
      return html("option", { value: key, title: this.#summaries.get(key) ?? null }, label);
    };
    const groups = Object.entries(GROUPS).map(([kind, label]) => {
      const members = all.filter((it) => it.kind === kind);
      return members.length > 0 && html("optgroup", { label }, ...members.map(option));
    });
    fill(this.#menu, groups);
    this.#menu.value = this.current.key;
    const own = all.filter((it) => it.kind !== "example" && it.isLoaded);
    this.#memory.set(
      "documents",
      own.map(({ kind, name }) => [kind, name]),
    );
  }

  /** @param {Document} changed */
  #update(changed) {
    changed.remember();
    const { name, kind, status, isEdited } = this.current;
    say(find("saved"), status);
    find("save").hidden = kind !== "file";
    find("revert").hidden = kind === "file" || !isEdited;
    showConflict(this.current);
    document.title = `${isEdited ? "• " : ""}${name} – tine`;
  }
}
