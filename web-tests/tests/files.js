import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { ONCE, scenario, TWICE } from "../support/scenario.js";
import { startTine } from "../support/sites.js";
import { eventually } from "../support/user.js";

const SWITCH = "SWITCH = (on -> off -> SWITCH).\n";

scenario(
  "a conflict can be compared, and loses neither text",
  { on: ONCE, files: { "m.lts": SWITCH } },
  async ({ path, see, press, click, keys, setText, text, texts }) => {
    for (const [button, winner, loser] of [
      ["Save mine", "MINE1 = STOP.", "THEIRS1 = STOP."],
      ["Load the file", "THEIRS2 = STOP.", "MINE2 = STOP."],
    ]) {
      const [mine, theirs] = [winner, loser].sort();
      await setText(mine);
      writeFileSync(path("m.lts"), theirs);
      await keys("Control+s");
      await see("#notice", "Not saved");
      if (button === "Save mine") await click("#conflict summary");
      await see("#conflict-disk .differs", theirs);
      assert.equal(readFileSync(path("m.lts"), "utf8"), theirs);
      await (await see("button", button)).evaluate((it) => [it.click(), it.click()]);
      await see("#notice", button === "Save mine" ? "was on disk" : "Your text");
      const [aside] = /m\.conflict-\w+\.lts/.exec(await texts("#notice"));
      assert.equal(readFileSync(path(aside), "utf8"), loser);
      assert.equal(readFileSync(path("m.lts"), "utf8"), winner);
      assert.equal(await text(), winner);
    }
    await setText(SWITCH);
    await press("Save");
    await see("#saved", /^saved$/);
    assert.equal(readFileSync(path("m.lts"), "utf8"), SWITCH);
  },
);

scenario(
  "a deleted file outlasts a reload, and a draft stays with its folder",
  { on: ONCE, files: { "week1/model.lts": SWITCH, "week3/model.lts": "THREE = STOP." } },
  async ({ t, page, site, path, see, press, reload, hasText, setText, count }) => {
    rmSync(path("week1/model.lts"));
    await see("#saved", "deleted on disk");
    await reload();
    await hasText(SWITCH);
    await press("Save");
    await see("#saved", /^saved$/);
    assert.equal(readFileSync(path("week1/model.lts"), "utf8"), SWITCH);

    await setText("DRAFT = STOP.");
    await reload();
    await hasText("DRAFT = STOP.");
    await site.stop();
    const other = await startTine(path("week3"), ["model.lts", "--port", new URL(site.url).port]);
    t.after(other.stop);
    await page.goto("about:blank");
    await page.goto(other.url);
    await see("#editor", "THREE");
    assert.equal(await count("#conflict:not([hidden])"), 0);
  },
);

scenario(
  "a folder's models are listed, include each other, and are saved",
  {
    on: ONCE,
    args: ["."],
    files: {
      "a.lts": SWITCH,
      "notes.txt": "",
      "week/b.fsp": 'include "../a.lts"\n||B = (SWITCH).',
    },
  },
  async ({ path, see, choose, texts, edit, type, keys }) => {
    assert.deepEqual(await texts("#document [label='On disk'] option"), ["a.lts", "week/b.fsp"]);
    await choose("#document", "week/b.fsp");
    await see("#results h2", "B 2 states");
    await edit("Control+End");
    await type("//");
    await keys("Control+s");
    await eventually(() => readFileSync(path("week/b.fsp"), "utf8").endsWith(".//"));
  },
);

scenario(
  "picked and dropped files keep their encodings, and can include each other",
  { on: TWICE },
  async ({ page, path, pick, see, press, edit, type, hasText, download }) => {
    const encodings = {
      "wide.lts": [(text) => Buffer.from(`\ufeff${text}`, "utf16le"), "é"],
      "latin.lts": [(text) => Buffer.from(text, "latin1"), "\ufffd"],
    };
    for (const [name, [encode, shown]] of Object.entries(encodings)) {
      writeFileSync(path(name), encode("// é\r\nP = (a -> P).\r\n"));
      await pick(name);
      await hasText(`// ${shown}\nP = (a -> P).\n`);
      await edit("Control+End");
      await type("//");
      const saved = await download(() => press("Download"));
      assert.deepEqual(saved, { name, bytes: encode("// é\r\nP = (a -> P).\r\n//") });
    }
    await page.$eval(".cm-content", (editor) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(['include "wide.lts"\n||BOTH = (P).'], "both.lts"));
      const event = new Event("drop", { bubbles: true, cancelable: true });
      editor.dispatchEvent(Object.assign(event, { dataTransfer }));
    });
    await see("#results h2", "BOTH 1 state");

    await page.$eval("#picker", (it) => (it.click = () => (document.title = "picking")));
    await edit("Control+o");
    assert.equal(await page.title(), "picking");
  },
);

scenario(
  "opened files of one name are all kept, each with its own history",
  { on: TWICE },
  async ({ path, pick, see, edit, type, choose, texts, hasText }) => {
    for (const folder of ["a", "b", "c"]) {
      mkdirSync(path(folder));
      writeFileSync(path(`${folder}/m.lts`), `${folder.toUpperCase()} = STOP.`);
    }
    await pick("a/m.lts");
    await hasText("A = STOP.");
    await edit("Control+End");
    await type("//");
    await pick("b/m.lts", "c/m.lts");
    await see("#notice", "m-3.lts");
    await pick("c/m.lts");
    await hasText("C = STOP.");
    const names = await texts("#document [label=Opened] option");
    assert.deepEqual(names, ["m-2.lts", "m-3.lts", "m.lts"]);
    await edit("Control+z");
    await hasText("C = STOP.");
    await choose("#document", "m-3.lts");
    await hasText("B = STOP.");
    await choose("#document", "m-2.lts");
    await hasText("A = STOP.//");
    await edit("Control+z");
    await hasText("A = STOP.");
  },
);

scenario(
  "a served file is downloaded in its own encoding, and a check rereads what it includes",
  { on: ONCE, files: { "a.lts": 'include "b.lts"\n', "b.lts": "P = (b -> P)." } },
  async ({ path, see, press, tab, hasText, download }) => {
    const bytes = Buffer.from('include "b.lts" // café\r\n', "latin1");
    await see("#overall", "ok");
    writeFileSync(path("a.lts"), bytes);
    await hasText('include "b.lts" // caf\ufffd\n');
    assert.deepEqual(await download(() => press("Download")), { name: "a.lts", bytes });

    await tab("Animator");
    await see("#choices", "b");
    writeFileSync(path("b.lts"), "P = (changed -> P).");
    await tab("Verdicts");
    await press("Check");
    await tab("Animator");
    await see("#choices", "changed");
  },
);
