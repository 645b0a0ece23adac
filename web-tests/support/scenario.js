// Runs a test in each pairing of a browser with a way to serve the page.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { browser, closeBrowsers, PATIENCE_MS } from "./browsers.js";
import { startFileServer, startTine } from "./sites.js";
import { userOf } from "./user.js";

const pairings = (browsers, sites) => browsers.flatMap((it) => sites.map((site) => [it, site]));
export const EVERYWHERE = pairings(["Chromium", "Firefox"], ["tine ui", "static"]);
export const SERVED = pairings(["Chromium", "Firefox"], ["tine ui"]);
export const STATIC = pairings(["Chromium", "Firefox"], ["static"]);
/** Each browser and each site once. With TINE_ALL_PAIRINGS these run everywhere. */
export const TWICE = process.env.TINE_ALL_PAIRINGS ? EVERYWHERE : [SERVED[0], STATIC[1]];
/** For what depends on neither. With TINE_ALL_PAIRINGS these run in Firefox too. */
export const ONCE = process.env.TINE_ALL_PAIRINGS ? SERVED : [SERVED[0]];

after(closeBrowsers);

/**
 * The page starts on the first of `files`. The test fails if a script of the page does.
 * @param {string} name
 * @param {{ on: string[][], files?: Record<string, string | Buffer>, args?: string[] }} setting
 * @param {(user: any) => Promise<void>} body
 */
export function scenario(name, { on, files = {}, args = Object.keys(files).slice(0, 1) }, body) {
  for (const [browserName, siteName] of on) {
    test(`${name} (${browserName}, ${siteName})`, async (t) => {
      const folder = mkdtempSync(join(tmpdir(), "tine-ui-"));
      const path = (name) => join(folder, name);
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(path(name)), { recursive: true });
        writeFileSync(path(name), text);
      }
      const isStatic = siteName === "static";
      const site = await (isStatic ? startFileServer() : startTine(folder, args));
      const errors = [];
      // Each site has a port, and so an origin and a store, of its own.
      const page = await (await browser(browserName)).newPage();
      t.after(async () => {
        await page.close();
        await site.stop();
        rmSync(folder, { recursive: true });
        assert.deepEqual(errors, []);
      });
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => errors.push(error.message));
      page.on(
        "console",
        (it) => /Content.Security.Policy/.test(it.text()) && errors.push(it.text()),
      );
      page.on("dialog", (dialog) => dialog.accept().catch(() => {}));
      await page.setViewport({ width: 1280, height: 720 });
      const user = userOf(page);
      const started = () => user.see("body:not(:has(#loading))");
      const pick = async (...names) => (await page.$("#picker")).uploadFile(...names.map(path));
      await page.goto(site.url);
      await started();
      const names = Object.keys(files);
      if (isStatic && names.length > 0) {
        await pick(...names);
        await page.waitForFunction((name) => document.title.startsWith(name), {}, names[0]);
      }
      const reload = () => page.reload().then(started);
      await body({ ...user, t, site, path, pick, reload, isStatic });
    });
  }
}
