// The run as a sequence diagram, which follows the current step.

import { find, svg } from "../../dom.js";
import { Viewport } from "../viewport.js";

/** @import { Run } from "../../protocol.js" */
/** @import { Session } from "./session.js" */

/** A longer run is drawn this many steps at a time. */
const PAGE = 500;

export class Sequence {
  #viewport = new Viewport(find("sequence"));
  /** @type {{ session: Session, run: Run, start: number, picture: SVGSVGElement } | null} */
  #drawn = null;
  /** Counts the calls of `show`, so that an overtaken one is dropped. */
  #shows = 0;

  constructor() {
    find("sequence").addEventListener("scroll", () => this.#pinNames(), { capture: true });
  }

  clear() {
    this.#shows += 1;
    this.#drawn = null;
    this.#viewport.clear();
  }

  /**
   * @param {Session} session
   * @param {Run} run
   * @param {number} at
   * @param {string} name For the download.
   */
  async show(session, run, at, name) {
    const [own, start] = [++this.#shows, Math.floor(Math.max(at - 1, 0) / PAGE) * PAGE];
    if (this.#drawn?.run !== run || this.#drawn.start !== start) {
      const { title, cycle, steps } = run;
      const shown = { start, end: Math.min(start + PAGE, steps.length) };
      const request = { title, cycle, shown, steps: steps.map((step) => step.move) };
      const answer = await session.call("animator/sequence", request);
      if (own !== this.#shows) return;
      const keepView = this.#drawn?.session === session;
      const picture = this.#viewport.show(name, answer.svg, { keepView });
      picture.append(names(picture));
      this.#drawn = { session, run, start, picture };
    }
    this.#drawn.picture.querySelectorAll(".step").forEach((row, index) => {
      row.classList.toggle("lit", start + index + 1 === at);
      row.classList.toggle("undone", start + index >= at);
    });
    const dot = this.#drawn.picture.querySelector(".step.lit .shape");
    const header = this.#drawn.picture.querySelector(".names")?.getBoundingClientRect().height;
    if (dot) this.#viewport.reveal(dot, header);
    else this.#viewport.rewind();
    this.#pinNames();
  }

  /** Keeps the processes' names at the top of what is in view. */
  #pinNames() {
    const picture = this.#drawn?.picture;
    const [frame, matrix] = [picture?.parentElement, picture?.getScreenCTM()];
    if (!frame || !matrix) return;
    const top = new DOMPoint(0, frame.getBoundingClientRect().top).matrixTransform(
      matrix.inverse(),
    );
    picture
      ?.querySelector(".names")
      ?.setAttribute("transform", `translate(0 ${Math.max(top.y, 0)})`);
  }
}

/**
 * A copy of the boxes at the head of the columns, to lie above the steps.
 * @param {SVGSVGElement} picture
 */
function names(picture) {
  const { x, width } = picture.viewBox.baseVal;
  const heads = [...picture.querySelectorAll(".process")].flatMap((column) =>
    [".shape", "text"].map((part) => column.querySelector(part)?.cloneNode(true) ?? null),
  );
  const backing = svg("rect", { x, y: -2, width, height: 32, fill: "#fff" });
  return svg("g", { class: "names" }, backing, ...heads);
}
