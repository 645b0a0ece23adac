import assert from "node:assert/strict";
import { ONCE, scenario } from "../support/scenario.js";
import { eventually } from "../support/user.js";

scenario(
  "every algorithm's dinner runs to its end",
  { on: ONCE },
  async ({ see, press, tab, choose, fill, texts, count }) => {
    await tab("Philosophers");
    await choose("#dinner [name=pause]", "fast");
    await fill("#dinner [name=meals]", "2");
    for (const algorithm of ["asymmetric", "lehmann-rabin", "courteous", "hygienic"]) {
      await choose("#algorithm", algorithm);
      await see("#dinner-status", "Press Start");
      await press("Start");
      await eventually(async () => (await texts("#tallies td:nth-child(3)")).join("") === "22222");
      await see("#dinner-status", "Everybody has eaten");
    }
    assert.equal(await count("#graph .arrow"), 5);

    await choose("#algorithm", "naive");
    await choose("#dinner [name=schedule]", "lock-step");
    await press("Start");
    await see("#dinner-status", "Deadlock after");
    assert.equal(await count("#table .seat.stuck"), 5);
    await choose("#algorithm", "hygienic");
    assert.equal(await count("#table .seat.stuck"), 0);
  },
);

scenario(
  "the workers fill in the area, and can be stopped",
  { on: ONCE },
  async ({ see, press, tab, choose, fill, count }) => {
    await tab("Workers");
    await choose("#area [name=pause]", "fast");
    await press("Start");
    await see("#area-status", "The area is 2.000514, from 40 tasks");
    assert.equal(await count("#plot .done rect"), 40);

    await choose("#area [name=pause]", "slow");
    await fill("#area [name=intervals]", "200");
    await press("Start");
    await see("#bag-count", /^1\d\d tasks/);
    await press("Stop");
    await see("#area-status", "Stopped at");
  },
);
