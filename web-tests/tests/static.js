import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { checkInPage } from "../support/checker.js";
import { scenario, STATIC } from "../support/scenario.js";
import { example, MODELS, PROGRAM } from "../support/sites.js";
import { eventually, userOf } from "../support/user.js";

const verdicts = (results) =>
  results.map(({ kind, property, fairness, verdict }) => [kind, property, fairness, verdict]);

scenario(
  "every built-in model gets the command line's verdicts",
  { on: process.env.TINE_ALL_PAIRINGS ? STATIC : [STATIC[0]] },
  async ({ page, count }) => {
    const names = readdirSync(MODELS).filter((name) => name.endsWith(".lts"));
    assert.equal(await count("#document option"), names.length);
    for (const name of names) {
      const args = ["check", name, "--format", "json", "--threads", "1"];
      const { results } = JSON.parse(spawnSync(PROGRAM, args, { cwd: MODELS }).stdout);
      assert.ok(results.length > 0, name);
      for (const target of new Set(results.map((it) => it.target))) {
        const subject = { name, text: example(name.replace(".lts", "")) };
        const found = await checkInPage(page, subject, target, "declared");
        const expected = results.filter((it) => it.target === target);
        assert.deepEqual(verdicts(found.results), verdicts(expected), `${name} ${target}`);
      }
    }
  },
);

const TABLE = example("asymmetric").replace(/^(fluent|assert).*/gm, "");

scenario(
  "a hundred philosophers are proved free of deadlock with no network",
  { on: STATIC, files: { "table.lts": TABLE } },
  async ({ page, site, see, fill, reload }) => {
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
    await site.stop();
    await reload();
    await fill("#constants input", "100");
    await see("#results", /about \d\.\de\d\d.*ok\s*no deadlock/);
  },
);

scenario(
  "a model is shared as a link, and embedded in another page",
  {
    on: STATIC,
    files: {
      "é.lts": 'include "part.lts" // 😀 "<&\nconst N = 2\n||S = (p[1..N]:P).',
      "part.lts": "P = (a -> b -> P).",
    },
  },
  async ({ page, site, see, press, fill, value, text, hasText }) => {
    await fill("#constants input", "3");
    await press("Share");
    await see("#link");
    const [link, frame, original] = [await value("#link"), await value("#frame"), await text()];
    await page.evaluate(() => addEventListener("pagehide", () => sessionStorage.clear()));
    await page.goto(new URL("/notes", site.url).href);
    await page.goto(link);
    await see("#results h2", "S 8 states");
    await hasText(original);

    await page.evaluate((to) => location.assign(to), link.slice(0, -20));
    await see("#notice", "damaged");
    await page.evaluate(() => location.assign("#example=buffer"));
    await hasText(example("buffer"));

    await page.goto(new URL("/notes", site.url).href);
    await page.evaluate(
      (frame) => document.body.append(new Range().createContextualFragment(frame)),
      frame,
    );
    const embedded = await eventually(() => page.frames().find((it) => it.url().includes("embed")));
    await userOf(embedded).see("#results h2", "S 8 states");
  },
);

scenario(
  "a link's files keep their names, and an edited file of such a name is renamed",
  {
    on: [STATIC[0]],
    files: { "main.lts": 'include "part.lts"\n||S = (P).', "part.lts": "P = (a -> STOP)." },
  },
  async ({ page, see, press, keys, value, choose, setText, hasText, reload }) => {
    await press("Share");
    await see("#link");
    const link = await value("#link");
    await keys("Escape");
    await choose("#document", "part.lts");
    await setText("P = (a -> P).");
    await page.evaluate((to) => location.assign(to), link);
    await see("#notice", "The earlier part.lts is now part-2.lts.");
    await see("#results h2", "S 2 states");
    await reload();
    await choose("#document", "part-2.lts");
    await hasText("P = (a -> P).");
    await see("#saved", "changes not downloaded");
  },
);
