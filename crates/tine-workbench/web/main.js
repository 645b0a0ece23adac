// Starts the page, and says why if it cannot.

import { call, explain, isStatic } from "./api.js";
import { startArea } from "./demos/area.js";
import { startDinner } from "./demos/dinner.js";
import { find, say } from "./dom.js";
import { startSplitter, startTheme } from "./layout.js";
import { startSharing, unpack } from "./links.js";
import { isEmbedded } from "./storage.js";
import { Workbench } from "./workbench.js";

/** @import { Hello } from "./protocol.js" */

/** @param {Workbench} workbench */
async function followLink(workbench) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [model, name] = [fields.get("model"), fields.get("example")];
  try {
    if (model !== null) await workbench.openShared(await unpack(model));
    else if (name !== null && !(await workbench.documents.show(workbench.documents.example(name))))
      throw new Error(`there is no built-in model ${name}`);
    // After an edit the address would no longer be that of the text.
    if (!isEmbedded) history.replaceState(null, "", location.pathname + location.search);
  } catch (error) {
    say(find("notice"), explain(error));
  }
}

document.body.classList.toggle("embedded", isEmbedded);
startTheme();
startSplitter();
find("notice").addEventListener(
  "click",
  () => getSelection()?.isCollapsed && say(find("notice"), ""),
);
try {
  /** @type {Hello} */
  const hello = await call("hello");
  // The demonstrations need threads, so only the server has them.
  if (hello.server) {
    startDinner(hello.server.algorithms);
    startArea();
  } else for (const tab of document.querySelectorAll("#tabs .demonstration")) tab.remove();
  find("main").hidden = false;
  const workbench = new Workbench(hello);
  await workbench.documents.start();
  if (isStatic) {
    startSharing(() => workbench.shared());
    addEventListener("hashchange", () => followLink(workbench));
    await followLink(workbench);
  }
} catch (error) {
  if (explain(error)) say(find("trouble"), explain(error));
  find("main").hidden = true;
}
find("loading").remove();
