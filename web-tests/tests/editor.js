import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { EVERYWHERE, ONCE, scenario, SERVED } from "../support/scenario.js";
import { example } from "../support/sites.js";
import { eventually } from "../support/user.js";

const SWITCH = "SWITCH = (on -> off -> SWITCH).\n";

scenario(
  "each model has its own undo history and caret",
  { on: EVERYWHERE, files: { "m.lts": SWITCH } },
  async ({ choose, edit, type, hasText, selection, see, press, reload }) => {
    await edit("Control+End");
    await type("// mine");
    await choose("#document", "naive");
    await hasText(example("naive"));
    await edit("Control+a", "Delete");
    await hasText("");
    await choose("#document", "m.lts");
    await hasText(`${SWITCH}// mine`);
    assert.deepEqual(await selection(), [SWITCH.length + 7, SWITCH.length + 7]);
    await edit(...Array(9).fill("Control+z"));
    await hasText(SWITCH);
    await choose("#document", "naive");
    await edit("Control+z");
    await hasText(example("naive"));

    await type("DRAFT");
    await reload();
    await see("#saved", "an edited example");
    await press("Reset");
    await hasText(example("naive"));
  },
);

scenario(
  "a change on disk can be undone, apart from the edits before it",
  { on: SERVED, files: { "m.lts": SWITCH } },
  async ({ path, edit, type, keys, see, hasText }) => {
    await edit("Control+End");
    await type("//");
    await keys("Control+s");
    await see("#saved", /^saved$/);
    writeFileSync(path("m.lts"), "THEIRS = STOP.");
    await hasText("THEIRS = STOP.");
    await see("#notice", "Ctrl+Z");
    await edit("Control+z");
    await hasText(`${SWITCH}//`);
    await see("#saved", "unsaved changes");
    await edit("Control+z", "Control+z");
    await hasText(SWITCH);
  },
);

scenario(
  "the editor completes, explains, navigates, renames, replaces, formats and folds",
  { on: EVERYWHERE, files: { "m.lts": "// é😀\nconst SIZE = 2\nP = (a[SIZE]   ->\nb -> P).\n" } },
  async ({ page, see, click, edit, keys, type, press, fill, text, hasText, selection }) => {
    await see("#overall", "ok");
    await edit("Control+End");
    await type("const M = SI");
    await see(".cm-tooltip-autocomplete", "SIZEa constant");
    await click(".cm-tooltip-autocomplete li", "SIZE");
    await eventually(async () => (await text()).endsWith("M = SIZE"));

    await keys("F12");
    await eventually(async () => String(await selection()) === "13,17");
    await keys("F2");
    await fill(".cm-dialog input", "M");
    await keys("Enter");
    await see("#notice", "already means something else");
    await press("Rename");
    await see(".cm-dialog", "New name");
    await page.focus(".cm-content");
    await eventually(async () => (await page.$(".cm-dialog")) === null);
    await press("Rename");
    await fill(".cm-dialog input", "N");
    await keys("Enter");
    await hasText("// é😀\nconst N = 2\nP = (a[N]   ->\nb -> P).\nconst M = N");

    await eventually(async () => {
      await page.mouse.move(0, 0);
      await (await see("#editor .name", /^P$/)).hover();
      return page.waitForSelector(".hover", { timeout: 1500 }).catch(() => null);
    });
    await see(".hover", "2 actions: {a.2, b}");

    await click(".cm-foldGutter [title='Fold line']");
    await click(".cm-foldPlaceholder");

    await edit("Control+f");
    await fill(".cm-search [name=search]", "b ->");
    await fill(".cm-search [name=replace]", "c ->");
    await press("replace all");
    await press("Format");
    await eventually(async () => /a\[N\] ->\s+c -> P/.test(await text()), text);
    await keys("Control+z");
    await hasText("// é😀\nconst N = 2\nP = (a[N]   ->\nc -> P).\nconst M = N");
  },
);

scenario(
  "a syntax error is underlined as it is typed, and the caret stays in sight",
  { on: ONCE, files: { "m.lts": `// é😀\n${SWITCH}${"\n".repeat(80)}` } },
  async ({ page, see, press, edit, type, keys, text, isInView }) => {
    await see("#overall", "ok");
    await edit("Control+End", "Enter");
    await type("P = (a → P).");
    const error = await see("#editor .error", /^→$/);
    assert.equal(
      await error.evaluate((it) => getComputedStyle(it).textDecorationLine),
      "underline",
    );
    await see("#problems", "line 84");
    await page.waitForSelector("#results[inert]");
    await eventually(() => isInView(".cm-cursor", "#editor"));

    await press("write `->`");
    await see("#overall", "ok");
    assert.match(await text(), /P = \(a -> P\)\.$/);
    await keys("End", "ArrowLeft");
    await see(".cm-matchingBracket", "(");
    await keys("End");
    await type(" Q = (a -> stop).");
    await press("write `STOP`");
    assert.match(await text(), /Q = \(a -> STOP\)\.$/);
  },
);
