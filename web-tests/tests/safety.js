import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { ONCE, scenario, STATIC } from "../support/scenario.js";

const MARKUP = "<img src=x onerror=alert(1)></text><b id=injected>";
const files = {
  "a&amp;b.lts": `// ${MARKUP}\nimport P = "p.aut"\n`,
  "p.aut": `des (0, 1, 2)\n(0, "${MARKUP}", 1)\n`,
};

scenario(
  "HTML in a comment, an imported label or a file's name stays text",
  { on: [...ONCE, STATIC[0]], files },
  async ({ see, press, tab, click, count }) => {
    const isText = async (selector) => {
      await see(selector, MARKUP);
      assert.equal(await count("#injected, main img:not(.cm-widgetBuffer)"), 0);
    };
    await see("header", "a&amp;b.lts");
    await isText("#editor .comment");
    await isText("#results");
    await press("Replay");
    await isText("#run");
    await isText("#sequence");
    await press("Undo");
    await isText("#choices");
    await click("#show-processes");
    await isText("#processes");
    await tab("Diagrams");
    await isText("#diagram");
    await isText("#alphabet");
  },
);

scenario(
  "a page without the token, or of a foreign origin, is refused",
  { on: ONCE, files: { "m.lts": "SECRET = STOP." } },
  async ({ t, page, site, see }) => {
    await see("#editor", "SECRET");
    const { origin, hash } = new URL(site.url);
    await page.evaluate(() => sessionStorage.removeItem("token"));
    await page.reload();
    await see("#trouble", "The token is missing");
    assert.doesNotMatch(await page.content(), /SECRET/);

    const elsewhere = createServer((_, response) => response.end("another site"));
    await once(elsewhere.listen(0, "127.0.0.1"), "listening");
    t.after(() => elsewhere.close().closeAllConnections());
    await page.goto(`http://127.0.0.1:${elsewhere.address().port}`);
    const attempt = (to, headers) =>
      fetch(to, { method: "POST", headers }).then(
        () => "answered",
        () => "refused",
      );
    const headers = { "x-tine-token": hash.slice(1) };
    assert.equal(await page.evaluate(attempt, `${origin}/api/hello`, headers), "refused");
  },
);
