// What a user does to the page, and sees in it.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { PATIENCE_MS } from "./browsers.js";

/**
 * @param {() => unknown} holds
 * @param {() => unknown} [describe]
 */
export async function eventually(holds, describe = () => holds) {
  for (const began = Date.now(); ; await sleep(50)) {
    const found = await holds();
    if (found) return found;
    if (Date.now() - began > PATIENCE_MS) assert.fail(`it never came to hold: ${await describe()}`);
  }
}

/** Runs in the page. What is hidden, or dimmed as stale, is not seen. */
function visible(selector, pattern) {
  const words = (it) => [it.getAttribute("aria-label"), it.textContent.trim()];
  return [...document.querySelectorAll(selector)].find(
    (it) =>
      it.getClientRects().length > 0 &&
      !it.closest("[inert]") &&
      words(it).some((text) => text !== null && new RegExp(pattern).test(text)),
  );
}

/** Runs in the page, and keeps each download there. */
function recordDownloads() {
  const [blobs, create] = [new Map(), URL.createObjectURL];
  globalThis.downloads = [];
  URL.createObjectURL = (blob) => {
    const address = create(blob);
    blobs.set(address, blob);
    return address;
  };
  HTMLAnchorElement.prototype.click = async function () {
    const bytes = [...new Uint8Array(await blobs.get(this.href).arrayBuffer())];
    globalThis.downloads.push({ name: this.download, bytes });
  };
}

const escaped = (text) => text.replace(/[^\w\s]/g, (it) => (it < "\x7f" ? `\\${it}` : it));

/** @param {import("puppeteer-core").Page} page */
export function userOf(page) {
  const texts = (selector) => page.$$eval(selector, (all) => all.map((it) => it.textContent));
  const see = (selector, text = "") => {
    const pattern = text.source ?? escaped(text);
    return eventually(
      async () => (await page.evaluateHandle(visible, selector, pattern)).asElement(),
      async () => `${selector} shows ${text}, and not ${JSON.stringify(await texts(selector))}`,
    );
  };
  /** The element may be drawn afresh between finding and clicking. */
  const click = (selector, text) =>
    eventually(async () =>
      (await see(selector, text)).click().then(
        () => true,
        () => false,
      ),
    );
  const keys = async (...chords) => {
    for (const chord of chords) {
      const held = chord.split("+");
      for (const key of held) await page.keyboard.down(key);
      for (const key of held.reverse()) await page.keyboard.up(key);
    }
  };
  const editor = (text) =>
    page.evaluate(async (insert) => {
      const { EditorView } = await import(new URL("vendor/codemirror.js", location.href).href);
      const view = EditorView.findFromDOM(document.querySelector(".cm-editor"));
      if (insert !== null)
        view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
      const { from, to } = view.state.selection.main;
      return { text: view.state.doc.toString(), selection: [from, to] };
    }, text);
  const text = async () => (await editor(null)).text;
  return {
    page,
    see,
    click,
    keys,
    texts,
    text,
    count: async (selector) => (await texts(selector)).length,
    value: (selector) => page.$eval(selector, (it) => it.value),
    selection: async () => (await editor(null)).selection,
    hasText: (wanted) => eventually(async () => (await text()) === wanted, text),
    setText: editor,
    press: (name) => click("button", new RegExp(`^${escaped(name)}$`)),
    tab: (name) => click("[role=tab]", name),
    type: (text) => page.keyboard.type(text),
    /** Puts the caret in the editor, and then presses keys. */
    edit: async (...chords) => {
      await page.focus(".cm-content");
      await keys(...chords);
    },
    fill: async (selector, value) => {
      await click(selector);
      await keys("Control+a");
      await page.keyboard.type(value);
    },
    choose: async (selector, label) => {
      const find = (all, label) => all.find((it) => it.textContent === label)?.value;
      await page.select(selector, await page.$$eval(`${selector} option`, find, label));
    },
    download: async (action) => {
      await page.evaluate(recordDownloads);
      await action();
      const { name, bytes } = await eventually(() => page.evaluate(() => globalThis.downloads[0]));
      return { name, bytes: Buffer.from(bytes) };
    },
    /** Whether an element lies within what a frame shows. */
    isInView: (selector, frame) =>
      page.evaluate(
        (...selectors) => {
          const [own, outer] = selectors.map((it) =>
            document.querySelector(it)?.getBoundingClientRect(),
          );
          const slack = 2;
          const fits = (start, end) =>
            own[start] >= outer[start] - slack && own[end] <= outer[end] + slack;
          return Boolean(own) && fits("top", "bottom") && fits("left", "right");
        },
        selector,
        frame,
      ),
  };
}
