// A picture that can be panned, zoomed and downloaded, by pointer or by keys.

import { download, fill, html, parsePicture, reveal } from "../dom.js";

const ZOOM_STEP = 1.25;
const MARGIN = 40;
const SCALES = { least: 0.05, legible: 0.5, start: 0.85, roomy: 1.5, most: 8 };

export class Viewport {
  #window = html("div", {
    class: "window picture",
    tabindex: 0,
    "aria-label": "Picture: arrows pan, + and - zoom, 0 fits",
  });
  /** @type {{ name: string, text: string, element: SVGSVGElement, width: number, height: number } | null} */
  #picture = null;
  #scale = 1;

  /** @param {HTMLElement} element */
  constructor(element) {
    /** @type {(text: string, label: string, click: () => void) => HTMLElement} */
    const button = (text, label, click) =>
      html("button", { title: label, "aria-label": label, click }, text);
    const save = () => this.#picture && download(`${this.#picture.name}.svg`, this.#picture.text);
    const tools = html(
      "div",
      { class: "tools" },
      button("−", "Zoom out", () => this.#zoom(1 / ZOOM_STEP)),
      button("+", "Zoom in", () => this.#zoom(ZOOM_STEP)),
      button("Fit", "Fit", () => this.#fit()),
      button("SVG", "Download SVG", save),
    );
    element.classList.add("viewport");
    fill(element, [this.#window, tools]);
    this.#listen();
  }

  /**
   * @param {string} name For the download.
   * @param {string} text
   * @param {{ keepView?: boolean }} [options]
   */
  show(name, text, { keepView = false } = {}) {
    const [element, { scrollLeft, scrollTop }] = [parsePicture(text), this.#window];
    const [width, height] = [element.width.baseVal.value, element.height.baseVal.value];
    this.#picture = { name, text, element, width, height };
    fill(this.#window, [element]);
    // A picture too large to read as a whole is shown from its start.
    const isLegible = this.#fitting() >= SCALES.legible * textScale();
    this.#resize(keepView ? this.#scale : isLegible ? this.#fitting() : SCALES.start * textScale());
    if (keepView) this.#window.scrollTo(scrollLeft, scrollTop);
    else this.reveal(element.querySelector(".initial") ?? element);
    return element;
  }

  /**
   * @param {Element} part
   * @param {number} [covered] How much of the top something lies over.
   */
  reveal(part, covered = 0) {
    reveal(this.#window, part, { margin: MARGIN * textScale(), covered });
  }

  /** Scrolls to the top. */
  rewind() {
    this.#window.scrollTop = 0;
  }

  clear() {
    this.#picture = null;
    fill(this.#window, []);
  }

  #listen() {
    const view = this.#window;
    view.addEventListener("pointerdown", (event) => {
      const isOnBar =
        event.target === view &&
        (event.offsetX > view.clientWidth || event.offsetY > view.clientHeight);
      if (event.pointerType === "mouse" && !isOnBar) view.setPointerCapture(event.pointerId);
    });
    view.addEventListener("pointermove", (event) => {
      if (view.hasPointerCapture(event.pointerId))
        view.scrollBy(-event.movementX, -event.movementY);
    });
    view.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const { left, top } = view.getBoundingClientRect();
      this.#zoom(
        Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 150),
        event.clientX - left,
        event.clientY - top,
      );
    });
    view.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      if (event.key === "0") this.#fit();
      if (event.key === "-") this.#zoom(1 / ZOOM_STEP);
      if (event.key === "+" || event.key === "=") this.#zoom(ZOOM_STEP);
    });
  }

  #fitting() {
    const { width = 1, height = 1 } = this.#picture ?? {};
    const { clientWidth, clientHeight } = this.#window;
    const roomy = SCALES.roomy * textScale();
    return clientWidth === 0
      ? 1
      : Math.min((clientWidth - 2) / width, (clientHeight - 2) / height, roomy);
  }

  #fit() {
    this.#resize(this.#fitting());
  }

  /**
   * The point at `x` and `y` stays where it is.
   * @param {number} factor
   */
  #zoom(factor, x = this.#window.clientWidth / 2, y = this.#window.clientHeight / 2) {
    const [before, { scrollLeft, scrollTop }] = [this.#scale, this.#window];
    this.#resize(before * factor);
    const growth = this.#scale / before;
    this.#window.scrollTo((scrollLeft + x) * growth - x, (scrollTop + y) * growth - y);
  }

  /** @param {number} scale */
  #resize(scale) {
    if (!this.#picture) return;
    const { element, width, height } = this.#picture;
    this.#scale = Math.min(Math.max(scale, SCALES.least), SCALES.most);
    element.setAttribute("width", String(width * this.#scale));
    element.setAttribute("height", String(height * this.#scale));
  }
}

/** Pictures grow with the page's text, which grows with the screen. */
export function textScale() {
  return parseFloat(getComputedStyle(document.documentElement).fontSize) / 14;
}
