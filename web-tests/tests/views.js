import assert from "node:assert/strict";
import { EVERYWHERE, ONCE, scenario, STATIC } from "../support/scenario.js";
import { example } from "../support/sites.js";

// A ticket lock has a state for each order of its queue, which defeats every engine.
const TICKETS = `const N = 3 range Id = 1..N range Ticket = 0..N-1
  USER = (take[t:Ticket] -> enter[t] -> leave -> USER).
  NEXT = NEXT[0], NEXT[t:Ticket] = (user[Id].take[t] -> NEXT[(t+1)%N]).
  TURN = TURN[0], TURN[t:Ticket] = (user[Id].enter[t] -> TURN[t] | user[Id].leave -> TURN[(t+1)%N]).
  CLOCK = (tick -> tock -> CLOCK).
  ||LOCK = (user[Id]:USER || NEXT || TURN || CLOCK).
  assert SERVED = []<>user[1].leave`;
const COIN = "P = (toss -> {0.25: (win -> END) + 0.75: P}).\nassert NEVER = []!win\n";
const EACH_SITE = [...ONCE, STATIC[0]];

scenario(
  "a constant makes a check huge, the page goes on, and Stop ends it",
  { on: EVERYWHERE, files: { "tickets.lts": TICKETS } },
  async ({ see, press, tab, fill, choose, click }) => {
    await fill("#constants input", "20");
    await click("#verdicts-activity button");
    await see("#verdicts", /unknown|no deadlock/);
    await tab("Fairness");
    await press("Check");
    await see("#fairness-activity", "states");

    await tab("Diagrams");
    await choose("#drawn", "CLOCK");
    await see("#caption", /^2 states$/);

    await tab("Fairness");
    await click("#fairness-activity button");
    // A busy machine may be too slow to say how far it got.
    await see("#fairness-table, #fairness-activity", /unknown: interrupted|the answer is unknown/);
    await fill("#constants input", "2");
    await press("SERVED, choice: ok");
  },
);

scenario(
  "a diagram is minimised, zoomed and downloaded, with its alphabet",
  { on: EACH_SITE, files: { "p.lts": "P = (in[0..2] -> work -> out -> P) \\ {work}." } },
  async ({ page, see, press, tab, choose, fill, download }) => {
    await tab("Diagrams");
    await see("#caption", "7 states");
    await see("#alphabet", "4 actions: in[0..2], out");
    await choose("#view", "states, minimised");
    await see("#caption", "2 states");
    const width = () => page.$eval("#diagram svg", (it) => it.getBoundingClientRect().width);
    const before = await width();
    await press("Zoom in");
    assert.ok((await width()) > before);
    const { name, bytes } = await download(() => press("Download SVG"));
    assert.equal(name, "p-P-minimised.svg");
    assert.match(String(bytes), /^<svg[^]*minimised to 2 states/);
    await fill("#most", "500");
    await see("#diagrams-activity", "from 1 to 300");
    await page.waitForSelector("#diagrams .content[inert]");
  },
);

scenario(
  "odds are computed and plotted, follow an edit, and name a mistake",
  { on: EACH_SITE, files: { "coin.lts": COIN } },
  async ({ see, press, tab, fill, choose, count, setText }) => {
    await tab("Odds");
    await fill("#odds-goal", "win");
    await fill("#odds-within", "2");
    await press("Compute");
    await see("#odds-figures tr", /probability.*0\.25/);
    await see("#odds-figures tr", /expected.*5/);
    assert.equal(await count("#odds-plot .series"), 3);

    await setText(COIN.replace("0.25", "1/2").replace("0.75", "1/2"));
    await see("#odds-figures tr", /probability.*0\.5/);
    await fill("#odds-goal", "wim");
    await press("Compute");
    await see("#odds-activity", "`wim`");

    await choose("#odds-kind", "assert");
    await fill("#odds-goal", "NEVER");
    await press("Compute");
    await see("#odds-figures tr", /probability.*000$/);
    assert.equal(await count("#odds-plot[hidden]"), 1);
    await tab("Animator");
    await see("#choices", "(1/2)");
  },
);

scenario(
  "settings stay with their model, and a bad one is blamed and shows no result",
  { on: ONCE, files: { "table.lts": example("asymmetric"), "broken.lts": "P = (" }, args: ["."] },
  async ({ see, press, tab, fill, keys, choose, count, value, texts, reload }) => {
    await choose("#document", "table.lts");
    await see("#results", "no deadlock");
    assert.doesNotMatch(String(await texts("#results")), / --\w/);
    await fill("#constants input", "0");
    await see("#broken", "With N = 0");
    assert.equal(await count("#editor .error"), 0);
    await fill("#constants input", "2");
    await tab("Fairness");
    await press("NoLOCKOUT, weak: FAIL");
    await fill("#constants input", "4");
    await see("#fairness-evidence", "can repeat for ever");

    await fill("#optional", "phil[1].sitdwn");
    await keys("Enter");
    await see("#fairness-evidence", "cannot be optional");
    assert.equal(await count("#fairness-table button"), 0);

    await choose("#document", "broken.lts");
    await see("#broken", "has errors");
    assert.deepEqual([await value("#optional"), await count(".result")], ["", 0]);
    await choose("#document", "table.lts");
    await see("#constants input");
    await reload();
    await see("#fairness-evidence", "cannot be optional");
    assert.equal(await value("#constants input"), "4");
  },
);
