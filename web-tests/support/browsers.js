// Chromium and Firefox, each started when it is first needed.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer from "puppeteer-core";

/** Only a failing test waits this long. */
export const PATIENCE_MS = Number(process.env.TINE_PATIENCE_MS ?? 120_000);

const KINDS = {
  Chromium: {
    programs: ["chromium", "chromium-browser", "google-chrome"],
    browser: "chrome",
    args: [
      "--disable-gpu",
      "--disable-quic",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  },
  Firefox: { programs: ["firefox-esr", "firefox"], browser: "firefox", args: [] },
};

const started = new Map();

/** @param {keyof KINDS} name */
export function browser(name) {
  const { programs, ...options } = KINDS[name];
  const folders = process.env.PATH.split(delimiter);
  const executablePath = programs
    .flatMap((it) => folders.map((at) => join(at, it)))
    .find(existsSync);
  assert.ok(executablePath, `${programs[0]} is not on PATH`);
  if (!started.has(name)) {
    started.set(name, puppeteer.launch({ ...options, executablePath, timeout: PATIENCE_MS }));
  }
  return started.get(name);
}

export async function closeBrowsers() {
  for (const each of started.values()) await (await each).close();
}
