// The static page's size, and its speed against the program on one thread.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { browser, closeBrowsers } from "../support/browsers.js";
import { checkInPage } from "../support/checker.js";
import { example, ROOT, startFileServer } from "../support/sites.js";

const SITE = resolve(ROOT, process.env.TINE_SITE ?? "target/site");
const PROGRAM = resolve(ROOT, process.env.TINE ?? "target/release/tine");
const RUNS = 3;
const CASES = [
  ["crates/tine/models/asymmetric.lts", 8],
  ["benchmarks/models/farm.lts", 8],
  ["benchmarks/models/filter.lts", 5],
  ["benchmarks/models/sched.lts", 19],
];

/** @param {() => Promise<number> | number} seconds */
async function median(seconds) {
  const times = [];
  while (times.length < RUNS) times.push(await seconds());
  return times.sort((a, b) => a - b)[RUNS >> 1];
}

const files = readdirSync(SITE, { recursive: true }).map((name) => join(SITE, name));
const contents = files.filter((it) => statSync(it).isFile()).map((it) => readFileSync(it));
const megabytes = (all) => (all.reduce((sum, it) => sum + it.length, 0) / 1e6).toFixed(2);
console.log(
  `${megabytes(contents)} MB, and ${megabytes(contents.map((it) => gzipSync(it)))} MB with gzip\n`,
);

const site = await startFileServer(SITE);
const pages = [];
for (const name of ["Chromium", "Firefox"]) {
  pages.push(await (await browser(name)).newPage());
  await pages.at(-1).goto(site.url);
  await pages.at(-1).waitForSelector("#results .result");
}

console.log("| Model | States | Native | Chromium | Firefox |\n|---|--:|--:|--:|--:|");
for (const [path, size] of CASES) {
  const subject = {
    name: path,
    text: readFileSync(join(ROOT, path), "utf8"),
    constants: { N: `${size}` },
  };
  const flags = "--only deadlock,error --threads 1 --engine explicit --no-reduce --format json";
  let result;
  const native = await median(() => {
    const began = performance.now();
    const { stdout } = spawnSync(PROGRAM, ["check", path, `-DN=${size}`, ...flags.split(" ")], {
      cwd: ROOT,
    });
    result = JSON.parse(stdout).results[0];
    return (performance.now() - began) / 1000;
  });
  const states = BigInt(result.states).toLocaleString("en");
  const cells = [`\`${/(\w+)\.lts/.exec(path)[1]}\` ${size}`, states, native.toFixed(2)];
  for (const page of pages) {
    const time = await median(async () => {
      const { results, seconds } = await checkInPage(page, subject, result.target, "exhaustive");
      assert.equal(results[0].states, `${states} states`);
      return seconds;
    });
    cells.push(`${time.toFixed(2)} (${Math.round((100 * native) / time)}%)`);
  }
  console.log(`| ${cells.join(" | ")} |`);
}

const table = {
  name: "table.lts",
  text: example("asymmetric").replace(/^(fluent|assert).*/gm, ""),
  constants: { N: "100" },
};
for (const page of pages) {
  const { results, seconds } = await checkInPage(page, table, "DINERS", "declared");
  console.log(`\n100 philosophers: ${results[0].headline}, in ${seconds.toFixed(2)} s`);
}
await closeBrowsers();
await site.stop();
