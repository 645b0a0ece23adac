// The animator's cards: each process's diagram, with its state lit.

import { explain } from "../../api.js";
import { fill, find, html, parsePicture, reveal } from "../../dom.js";
import { textScale } from "../viewport.js";

/** @import { Local, OpenAnimation } from "../../protocol.js" */
/** @import { Session } from "./session.js" */

/** The others are drawn when they are opened. */
const OPEN_AT_FIRST = 12;
/** On a lower screen the cards start closed, so that each process is in view. */
const ROOMY = "(min-height: 36rem)";
const MOST_CARDS = 300;
/** The card has the name, so the picture's own title is cut off. */
const TITLE_HEIGHT = 38;

export class Processes {
  /** @type {Card[]} */
  #cards = [];

  /**
   * @param {Session} session
   * @param {OpenAnimation} animation
   */
  open(session, animation) {
    this.#cards = animation.processes
      .slice(0, MOST_CARDS)
      .map((_, index) => new Card(session, animation, index));
    const more = animation.processes.length - this.#cards.length;
    const cards = this.#cards.map(({ element }) => element);
    fill(find("processes"), [
      ...cards,
      more > 0 && html("p", { class: "faint" }, `and ${more} more`),
    ]);
  }

  /**
   * @param {Local[]} locals
   * @param {(offset: number) => number} lineOf
   */
  show(locals, lineOf) {
    this.#cards.forEach((card, index) => {
      const local = locals[index];
      card.show(local, local.span && lineOf(local.span[0]));
    });
    const frame = find("processes");
    const moved = frame.querySelector(".failed") ?? frame.querySelector(".moved");
    if (moved) reveal(frame, moved, { across: false });
  }
}

class Card {
  #session;
  #process;
  #isWhole;
  #place = html("span");
  #figure = html("div", { class: "picture" });
  /** @type {Local | null} */
  #local = null;
  /** @type {number | null | undefined} The state that the picture is centred on; null for all. */
  #centre;

  /**
   * @param {Session} session
   * @param {OpenAnimation} animation
   * @param {number} process
   */
  constructor(session, { processes }, process) {
    const { name, whole } = processes[process];
    this.#session = session;
    this.#process = process;
    this.#isWhole = whole;
    const summary = html("summary", {}, html("b", {}, name), this.#place);
    const attributes = {
      class: "process",
      open: process < OPEN_AT_FIRST && matchMedia(ROOMY).matches,
      toggle: () => this.#draw(),
    };
    this.element = html("details", attributes, summary, this.#figure);
  }

  /**
   * @param {Local} local
   * @param {number | null} line
   */
  show(local, line) {
    this.#local = local;
    this.#place.textContent = ` in ${local.name}${line ? `, line ${line}` : ""}`;
    this.element.classList.toggle("moved", local.from !== null);
    this.element.classList.toggle("failed", local.state === null);
    void this.#draw();
  }

  async #draw() {
    if (!this.element.open || !this.#local) return;
    const around = this.#isWhole ? null : (this.#local.state ?? this.#local.from);
    if (around !== this.#centre) {
      this.#centre = around;
      const request = { process: this.#process, around };
      const picture = await this.#session.call("animator/process", request).then(cropped, explain);
      if (around !== this.#centre) return;
      fill(this.#figure, [picture]);
      // A picture that failed is asked for again at the next step.
      if (typeof picture === "string") this.#centre = undefined;
    }
    this.#light(this.#local);
  }

  /** @param {Local} local */
  #light({ state, from }) {
    const id = state ?? "error";
    for (const lit of this.#figure.querySelectorAll(".lit")) lit.classList.remove("lit");
    this.#figure.querySelector(`[data-from="${from}"][data-to="${id}"]`)?.classList.add("lit");
    const node = this.#figure.querySelector(`[data-state="${id}"]`);
    if (!node) return;
    node.classList.add("lit");
    const [own, frame] = [node.getBoundingClientRect(), this.#figure.getBoundingClientRect()];
    this.#figure.scrollLeft += own.left + own.width / 2 - (frame.left + frame.width / 2);
    this.#figure.scrollTop += own.top + own.height / 2 - (frame.top + frame.height / 2);
  }
}

/** @param {{ svg: string }} answer */
function cropped({ svg }) {
  const picture = parsePicture(svg);
  const { x, y, width, height } = picture.viewBox.baseVal;
  const kept = height - TITLE_HEIGHT - 8;
  picture.setAttribute("viewBox", `${x} ${y + TITLE_HEIGHT} ${width} ${kept}`);
  picture.setAttribute("width", String(width * 0.9 * textScale()));
  picture.setAttribute("height", String(kept * 0.9 * textScale()));
  return picture;
}
