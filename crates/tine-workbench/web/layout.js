// The frame of the page: tabs, the width of the editor, and light or dark.

import { find } from "./dom.js";

const NARROWEST = 15;
const WIDEST = 80;

export class Tabs {
  #tabs = [...find("tabs").querySelectorAll("button")];
  #shown;
  selected = "";

  /** @param {() => void} shown */
  constructor(shown) {
    this.#shown = shown;
    this.#tabs.forEach((tab, index) => {
      tab.addEventListener("click", () => this.select(panelOf(tab)));
      tab.addEventListener("keydown", (event) => {
        const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
        const other = next === undefined ? undefined : this.#tabs.at(next % this.#tabs.length);
        other?.focus();
        other?.click();
      });
    });
  }

  /** @param {string | null} wanted The first is chosen if there is no such panel. */
  select(wanted) {
    const panel = panelOf(this.#tabs.find((tab) => panelOf(tab) === wanted) ?? this.#tabs[0]);
    this.selected = panel;
    for (const tab of this.#tabs) {
      const isSelected = panelOf(tab) === panel;
      tab.ariaSelected = String(isSelected);
      tab.tabIndex = isSelected ? 0 : -1;
      find(panelOf(tab)).hidden = !isSelected;
    }
    find("main").classList.toggle("demonstrating", find(panel).classList.contains("demo"));
    this.#shown();
  }
}

/** @param {HTMLElement} tab */
function panelOf(tab) {
  return tab.getAttribute("aria-controls") ?? "";
}

export function startSplitter() {
  const splitter = find("splitter");
  /** @param {number} percent */
  const resize = (percent) => {
    splitter.ariaValueNow = String(Math.round(Math.min(Math.max(percent, NARROWEST), WIDEST)));
    find("main").style.setProperty("--editor", `${splitter.ariaValueNow}%`);
  };
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) resize((100 * event.clientX) / innerWidth);
  });
  splitter.addEventListener("keydown", (event) => {
    resize(Number(splitter.ariaValueNow) + ({ ArrowLeft: -4, ArrowRight: 4 }[event.key] ?? 0));
  });
  resize(43);
}

/** It follows the system until the button is pressed. */
export function startTheme() {
  const [button, root] = [find("theme"), document.documentElement];
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @type {string | null} */
  let chosen = null;
  const apply = () => {
    root.dataset.theme = chosen ?? (system.matches ? "dark" : "light");
    button.textContent = root.dataset.theme === "dark" ? "Light" : "Dark";
  };
  system.addEventListener("change", apply);
  button.addEventListener("click", () => {
    chosen = root.dataset.theme === "dark" ? "light" : "dark";
    apply();
  });
  try {
    chosen = localStorage.getItem("theme");
    button.addEventListener("click", () => localStorage.setItem("theme", chosen ?? ""));
  } catch {
    // An embedded page may be forbidden its storage.
  }
  apply();
}
