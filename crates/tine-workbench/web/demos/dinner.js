// The dining philosophers, as the runtime runs them.

import { fill, find, html } from "../dom.js";
import { announce, counted, runOnSubmit } from "./runner.js";
import { DOINGS, drawGraph, layTable } from "./table.js";

/** @import { DinnerView, Table } from "../protocol.js" */

const SEATS_AT_FIRST = 5;

/** @param {string[]} algorithms */
export function startDinner(algorithms) {
  const picture = find("table", SVGSVGElement);
  fill(
    find("algorithm"),
    algorithms.map((name) => html("option", { selected: name === "hygienic" }, name)),
  );
  const clear = () => {
    const table = emptyTable(SEATS_AT_FIRST);
    layTable(picture, SEATS_AT_FIRST)(table);
    drawGraph(find("graph", SVGSVGElement), table);
    for (const id of ["tallies", "table-key", "graph-key"]) fill(find(id), []);
    announce("dinner", "Press Start. The naive algorithm in lock-step always deadlocks.");
  };
  const begin = () => {
    /** @type {((table: Table) => void) | undefined} */
    let move;
    return (/** @type {DinnerView} */ view) => {
      move ??= layTable(picture, view.table.clients.length);
      move(view.table);
      drawGraph(find("graph", SVGSVGElement), view.table);
      showKeys(view.table);
      showTallies(view);
      showOutcome(view);
    };
  };
  runOnSubmit("dinner", begin, clear);
}

/**
 * @param {number} size
 * @returns {Table}
 */
function emptyTable(size) {
  const places = Array.from({ length: size }, (_, place) => place);
  const unheld = { holder: null, dirty: null, request_token: null, precedence: null };
  return {
    clients: places.map((place) => ({
      name: String(place + 1),
      activity: "thinking",
      waits_for: [],
    })),
    forks: places.map((place) => ({ between: [place, (place + 1) % size], ...unheld })),
    deadlock: null,
  };
}

/** @param {Table} table */
function showKeys({ forks }) {
  const isHygienic = forks.some(({ dirty }) => dirty !== null);
  find("table-key").textContent = isHygienic
    ? "A clean fork is blue, a dirty one brown and dotted. Squares are request tokens."
    : "A fork moves to the plate of whoever holds it.";
  find("graph-key").textContent = isHygienic
    ? "Precedence: an arrow leaves the one who goes first. There is never a cycle."
    : "Waiting: an arrow points to the holder of a wanted fork. A cycle is a deadlock.";
}

/** @param {DinnerView} view */
function showTallies({ table, tallies }) {
  const rows = tallies.map(({ meals, worst_wait: wait, most_overtaken: overtaken }, place) => {
    const { name, activity } = table.clients[place];
    const cells = [
      name,
      DOINGS[activity],
      meals,
      `${(wait.secs + wait.nanos / 1e9).toFixed(1)} s`,
      overtaken,
    ];
    return html("tr", {}, ...cells.map((cell) => html("td", {}, String(cell))));
  });
  fill(find("tallies"), rows);
}

/** @param {DinnerView} view */
function showOutcome({ outcome, actions, last_action: last, table }) {
  const after = `after ${counted(actions, "action")}`;
  if (outcome === null) return announce("dinner", `Action ${actions}: ${last ?? ""}`);
  if (outcome === "finished") return announce("dinner", `Everybody has eaten, ${after}.`, "good");
  if (outcome === "stopped") return announce("dinner", `Stopped ${after}.`);
  if (typeof outcome === "string")
    return announce("dinner", `Stalled ${after}: nobody gets to eat.`, "bad");
  const cycle = outcome.deadlock?.map((place) => table.clients[place].name);
  const deadlock =
    cycle && `Deadlock ${after}. Each waits for the next: ${[...cycle, cycle[0]].join(" → ")}.`;
  announce("dinner", deadlock ?? outcome.failed ?? "", "bad");
}
