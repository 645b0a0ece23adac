// A `tine ui` of its own for each test, and a page on it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PROGRAM = resolve(ROOT, process.env.TINE ?? "target/debug/tine");
/** Only a failing test waits this long. */
const PATIENCE_MS = 120_000;

let browser;

before(async () => {
  const folders = process.env.PATH.split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const executablePath = names
    .flatMap((name) => folders.map((it) => join(it, name)))
    .find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-sync",
  ];
  browser = await chromium.launch({ executablePath, args, timeout: PATIENCE_MS });
});

after(() => browser?.close());

export function example(name) {
  return readFileSync(join(ROOT, "crates/tine/models", `${name}.lts`), "utf8");
}

export async function eventually(holds) {
  for (const began = Date.now(); !(await holds()); await sleep(50)) {
    assert.ok(Date.now() - began < PATIENCE_MS, `it never came to hold: ${holds}`);
  }
}

/** Opens the first of `files`, if there is one. The test fails if a script of the page does. */
export async function workbench(test, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tine-ui-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const args = ["ui", "--no-open", "--threads", "1", ...Object.keys(files).slice(0, 1)];
  const server = spawn(PROGRAM, args, { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(server, "exit");
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const errors = [];
  test.after(async () => {
    await context.close();
    server.kill();
    await ended;
    rmSync(folder, { recursive: true });
    assert.deepEqual(errors, []);
  });
  const failed = ended.then(([code]) => assert.fail(`tine ui exited with ${code}`));
  const [url] = await Promise.race([once(createInterface(server.stdout), "line"), failed]);
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (it) => /Content Security Policy/.test(it.text()) && errors.push(it.text()));
  await page.goto(url);
  return {
    page,
    url,
    path: (name) => join(folder, name),
    /** Waits for text in an element that is not dimmed as stale. */
    see: (selector, hasText) =>
      page.locator(`${selector}:not([inert], [inert] *)`, { hasText }).first().waitFor(),
    press: (name) => page.getByRole("button", { name, exact: true }).first().click(),
    tab: (name) => page.getByRole("tab", { name }).click(),
  };
}
