import assert from "node:assert/strict";
import { ONCE, scenario } from "../support/scenario.js";

scenario(
  "a projector and a phone show every tab and process",
  { on: ONCE },
  async ({ page, see, tab, isInView }) => {
    await page.setViewport({ width: 853, height: 480 });
    await tab("Animator");
    await see("#processes .process:nth-child(6)");
    assert.ok(await isInView("#processes .process:nth-child(6)", "#processes"));
    assert.ok(await isInView("#tabs > :last-child", "body"));

    await page.setViewport({ width: 390, height: 800 });
    for (const name of [
      "Verdicts",
      "Fairness",
      "Animator",
      "Diagrams",
      "Odds",
      "Workers",
      "Philosophers",
    ]) {
      await tab(name);
      assert.ok(
        await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
        name,
      );
    }
    assert.ok((await page.$eval("#table .doing", (it) => it.getBoundingClientRect().height)) >= 10);
  },
);
