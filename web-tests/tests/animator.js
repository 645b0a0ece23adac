import assert from "node:assert/strict";
import { EVERYWHERE, ONCE, scenario, TWICE } from "../support/scenario.js";
import { example } from "../support/sites.js";
import { eventually } from "../support/user.js";

const COIN =
  "COIN = (toss -> HEADS | toss -> TAILS),\nHEADS = (heads -> END),\nTAILS = (tails -> END).\n";

scenario(
  "a run through a coin survives edits, a passing typo and a reload",
  { on: EVERYWHERE, files: { "coin.lts": COIN } },
  async ({ see, press, tab, keys, edit, type, setText, reload, count }) => {
    await tab("Animator");
    await press("toss → TAILS");
    await see("#processes .state.lit", "TAILS");
    await edit("Control+End");
    await type("// x");
    await see("#run [aria-current]", "toss → TAILS");
    await (await see("#choices button", "tails")).focus();
    await keys("Enter");
    await see("#status", "COIN, step 2 of 2. END");

    await setText(
      COIN.replace(
        "toss -> HEADS | toss -> TAILS",
        "toss -> EDGE | toss -> TAILS | toss -> HEADS",
      ).replace(",", ", EDGE = STOP,"),
    );
    await see("#status", "step 2 of 2. END");
    await see("#run", "TAILS");
    await setText(COIN.replace("(tails", "(tials"));
    await see("#status", "there is no action tails");
    await setText(COIN.replace(" | toss -> TAILS", ""));
    await see("#status", "toss no longer has the outcome");
    await setText(COIN);
    await see("#status", "step 2 of 2. END");
    await reload();
    await see("#run", "toss → TAILS");

    await press("Restart");
    await see("#status", "step 0");
    await press("Play");
    await see("#status", "step 2 of 2. END");
    await tab("Verdicts");
    assert.equal(await count("#editor .place"), 0);
  },
);

scenario(
  "the naive table deadlocks, is replayed and mended, and a lasso survives an edit",
  { on: TWICE, files: { "table.lts": example("naive") } },
  async ({ see, press, tab, click, count, setText, edit, type, isInView }) => {
    await see(".result", /FAIL\s*deadlock after 9 steps/);
    await press("Replay");
    await see("#status", "step 9 of 9. Deadlock");
    assert.equal(await count("#run li"), 10);
    await see("#sequence .step.lit", "right.get");
    await eventually(() => isInView("#sequence .step.lit .shape", "#sequence .window"));
    assert.equal(await count("#choices button"), 0);
    await click("#show-processes");
    await eventually(async () => (await count("#processes .state.lit")) === 6);
    await see("#editor .place", "left");
    await see("#fluents .true", "HUNGRY.1");
    await press("Undo");
    await see("#choices .ahead", "right.get");
    await eventually(() => isInView("#processes .moved summary", "#processes"));

    await setText(example("asymmetric"));
    await tab("Verdicts");
    await see(".result", /ok\s*no deadlock/);
    await see("#overall", "ok");
    await tab("Fairness");
    await press("NoLOCKOUT, strong: ok");
    await press("NoLOCKOUT, weak: FAIL");
    await see("#fairness-evidence", "can repeat for ever");
    await press("Replay");
    await see("#status", /NoLOCKOUT.*repeat for ever/);
    await edit("Control+End");
    await type("//");
    await see("#status", /NoLOCKOUT.*repeat for ever/);
  },
);

scenario(
  "a replayed deadlock that lies behind a coin survives an edit",
  { on: ONCE, files: { "p.lts": "P = (a -> Q | a -> STOP), Q = (b -> P)." } },
  async ({ see, press, setText, text }) => {
    await press("Replay");
    await see("#status", "P: deadlock, step 1 of 1. Deadlock");
    await setText(`// x\n${await text()}`);
    await see("#status", "P: deadlock, step 1 of 1. Deadlock");
  },
);

scenario(
  "a hidden coin has its written names, and no outcome is dropped in silence",
  {
    on: ONCE,
    files: {
      "p.lts":
        "P = (heads -> l -> P | tails -> T | many -> WIDE), T = (r -> P),\nWIDE = (w[i:1..125] -> out[i] -> P)\\{heads, tails, w}.",
    },
  },
  async ({ page, see, press, tab }) => {
    await tab("Animator");
    await see("#choices", "heads (hidden in P)");
    await press("tails (hidden in P)");
    await see("#run [aria-current]", "tails");
    await page.click("#show-sequence");
    await see("#sequence .step.lit", "tails (hidden in P)");
    await press("r");
    await press("many");
    await see("#choices", "and 25 more outcomes");
  },
);

scenario(
  "a menu is honoured",
  { on: ONCE, files: { "p.lts": "P = (coin -> brew -> cup -> P).\nmenu RUN = {coin, cup}" } },
  async ({ see, press, tab, choose }) => {
    await tab("Animator");
    await press("coin");
    await see("#status", "step 2 of 2");
    await press("Undo");
    await see("#choices", "nothing on the menu");
    await choose("#menu", "every action");
    await see("#choices button", "brew");
  },
);

scenario(
  "Play pauses at the step that breaks an assert, and ERROR has a line",
  { on: ONCE, files: { "p.lts": "P = (a -> bad -> c\n -> d -> ERROR).\nassert SAFE = []!bad" } },
  async ({ see, press, tab, choose }) => {
    await tab("Animator");
    await see("#status", "step 0");
    await choose("#pace", "fast");
    await press("Play");
    await see("#run .breaks", "bad");
    await see("#play", "Play");
    await see("#status", "step 2 of 2. Step 2 breaks SAFE");
    await press("Play");
    await see(".process.failed", "in ERROR, line 2");
  },
);

scenario(
  "an animation that was forgotten goes on, and a failed step is not listed",
  { on: ONCE, files: { "p.lts": "P = (a -> P | b -> P)." } },
  async ({ page, see, press, tab, count, site, texts }) => {
    await tab("Animator");
    await press("a");
    await see("#status", "step 1 of 1");
    await page.evaluate(async () => {
      const { call } = await import(new URL("api.js", location.href).href);
      const subject = { name: "other.lts", text: "Q = STOP." };
      for (const animation of "abcdefghij")
        await call("animator/open", { animation, subject, target: "Q" });
    });
    await press("b");
    await see("#status", "step 2 of 2");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "b");

    await site.stop();
    await press("a");
    await press("Save");
    await see("#trouble", "does not answer");
    assert.equal(await count("#run li"), 3);
    assert.equal(
      (await texts(".banner, .activity")).filter((it) => it.includes("does not")).length,
      1,
    );
  },
);

scenario(
  "a long counterexample is abridged, and is drawn where it ends",
  { on: ONCE, files: { "p.lts": "P = C[0], C[i:0..1200] = (when (i < 1200) up -> C[i+1])." } },
  async ({ see, press, count, isInView }) => {
    await see(".result button", /Show \d+ more steps/);
    assert.equal(await count(".result .step"), 16);
    await press("Replay");
    await see("#sequence .step.lit", "1200 up");
    await eventually(() => isInView("#sequence .step.lit .shape", "#sequence .window"));
    await eventually(() => isInView("#sequence .names text", "#sequence .window"));
  },
);

scenario(
  "outcomes that begin alike are told apart, also after an edit",
  {
    on: ONCE,
    files: { "p.lts": "const N = 1\nP = (toss -> a -> x[N] -> P | toss -> a -> y[N] -> P)." },
  },
  async ({ see, press, tab, fill, setText }) => {
    await fill("#constants input", "2");
    await tab("Animator");
    await press("toss → a -> y[N] -> P");
    await press("a");
    await see("#choices", "y.2");
    await setText("const N = 1\nP = (toss -> a -> x[N] -> P).");
    await see("#status", "toss no longer has the outcome");
    await setText("");
    await see("#broken", "Define a process");
    await setText("const N = 1\nP = (toss -> a -> y[N] -> P | toss -> a -> x[N] -> P).");
    await see("#status", "step 2 of 2");
    await see("#choices", "y.2");
  },
);
