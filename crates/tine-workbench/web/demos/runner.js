// Starting, watching and stopping a demonstration, which runs in the server.

import { call, explain, sleep } from "../api.js";
import { find } from "../dom.js";

const FRAME_MS = 60;

/**
 * The form's fields are the request, and `draw` gets each view until one has an outcome.
 * @param {string} name Of the calls, and the start of the elements' ids.
 * @param {(started: any) => (view: any) => void} begin Sets the scene, and returns `draw`.
 * @param {() => void} clear Shows the scene before any run.
 */
export function runOnSubmit(name, begin, clear) {
  const [form, stop] = [
    find(`${name}-form`, HTMLFormElement),
    find(`${name}-stop`, HTMLButtonElement),
  ];
  let latest = 0;
  stop.addEventListener("click", () => (stop.disabled = true));
  clear();
  // What is shown must never seem to be a run with other settings.
  form.addEventListener("input", () => {
    latest += 1;
    stop.disabled = true;
    clear();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const own = ++latest;
    stop.disabled = false;
    try {
      const started = await call(`${name}/start`, fields(form));
      const draw = own === latest ? begin(started) : null;
      for (let hasEnded = false; !hasEnded; await sleep(FRAME_MS)) {
        const view = await call(`${name}/watch`, {
          run: started.run,
          stop: stop.disabled || own !== latest,
        });
        if (own === latest) draw?.(view);
        hasEnded = view.outcome !== null;
      }
    } catch (error) {
      if (own === latest) announce(name, explain(error), "bad");
    }
    if (own === latest) stop.disabled = true;
  });
}

/**
 * @param {string} name
 * @param {string} message
 * @param {"good" | "bad" | ""} [tone] Only an ending has one, and only that is read aloud.
 */
export function announce(name, message, tone = "") {
  Object.assign(find(`${name}-status`), {
    role: tone ? "alert" : null,
    className: `outcome ${tone}`,
    textContent: message,
  });
}

/** @param {HTMLFormElement} form */
function fields(form) {
  const controls = [...form.querySelectorAll("input"), ...form.querySelectorAll("select")];
  return Object.fromEntries(
    controls.map((control) => {
      if (control instanceof HTMLInputElement && control.type === "checkbox")
        return [control.name, control.checked];
      return [
        control.name,
        Number.isNaN(Number(control.value)) ? control.value : Number(control.value),
      ];
    }),
  );
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
