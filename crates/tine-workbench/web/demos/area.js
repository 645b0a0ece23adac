// The supervisor, its bag and its workers, filling in the area under a curve.

import { fill, find, html, svg } from "../dom.js";
import { announce, counted, runOnSubmit } from "./runner.js";

/** @import { AreaView, Curve } from "../protocol.js" */

const PLOT = { left: 30, right: 770, top: 60, base: 480 };

export function startArea() {
  const clear = () => {
    fill(find("plot", SVGSVGElement), [axis()]);
    for (const id of ["bag", "bag-count", "workers"]) fill(find(id), []);
    announce("area", "Press Start to fill the bag with intervals.");
  };
  const begin = (/** @type {Curve} */ curve) => {
    const plot = startPlot(curve);
    return (/** @type {AreaView} */ view) => {
      plot(view);
      showWorkers(view);
      showOutcome(view, curve);
    };
  };
  runOnSubmit("area", begin, clear);
}

function axis() {
  return svg("path", { class: "curve", d: `M${PLOT.left} ${PLOT.base}H${PLOT.right}` });
}

/**
 * @param {Curve} curve
 * @returns {(view: AreaView) => void}
 */
function startPlot({ title, points }) {
  const [first, last] = [points[0][0], points[points.length - 1][0]];
  const peak = Math.max(...points.map(([, y]) => y));
  const across = (/** @type {number} */ x) =>
    PLOT.left + ((x - first) / (last - first)) * (PLOT.right - PLOT.left);
  const down = (/** @type {number} */ y) => PLOT.base - (y / peak) * (PLOT.base - PLOT.top);
  /** @type {(from: number, to: number, y: number, height: number, worker: number) => SVGElement} */
  const bar = (from, to, y, height, worker) =>
    svg("rect", {
      class: `worker-${worker}`,
      x: across(from),
      width: across(to) - across(from),
      y,
      height,
    });

  const [done, inHand] = [svg("g", { class: "done" }), svg("g")];
  fill(find("plot", SVGSVGElement), [
    svg("text", { x: 400, y: 30, class: "number" }, title),
    done,
    inHand,
    svg("polyline", {
      class: "curve",
      points: points.map(([x, y]) => `${across(x)},${down(y)}`).join(" "),
    }),
    axis(),
    ...[first, last].map((x) =>
      svg("text", { x: across(x), y: PLOT.base + 34 }, String(Number(x.toFixed(2)))),
    ),
  ]);
  return ({ rectangles, workers }) => {
    for (const { from, to, height, worker } of rectangles.slice(done.childElementCount)) {
      done.append(bar(from, to, down(height), PLOT.base - down(height), worker));
    }
    fill(
      inHand,
      workers.map((interval, worker) => interval && bar(...interval, PLOT.base + 4, 10, worker)),
    );
  };
}

/** @param {AreaView} view */
function showWorkers({ bag, workers, rectangles }) {
  find("bag-count").textContent = counted(bag, "task");
  fill(
    find("bag"),
    Array.from({ length: bag }, () => html("span")),
  );
  const rows = workers.map((interval, worker) => {
    const cells = [
      [html("span", { class: `swatch worker-${worker}` }), String(worker + 1)],
      [interval?.map((x) => x.toFixed(3)).join(" to ") ?? "nothing"],
      [String(rectangles.filter((each) => each.worker === worker).length)],
    ];
    return html("tr", {}, ...cells.map((cell) => html("td", {}, ...cell)));
  });
  fill(find("workers"), rows);
}

/**
 * @param {AreaView} view
 * @param {Curve} curve
 */
function showOutcome({ outcome, rectangles }, { exact }) {
  const sum = rectangles.reduce((total, { from, to, height }) => total + (to - from) * height, 0);
  const soFar = `${sum.toFixed(6)} of ${exact.toFixed(6)}, from ${counted(rectangles.length, "rectangle")}.`;
  if (outcome === null) return announce("area", `So far ${soFar}`);
  if (outcome === "stopped") return announce("area", `Stopped at ${soFar}`);
  if ("failed" in outcome) return announce("area", outcome.failed, "bad");
  const { area, error, tasks } = outcome;
  announce(
    "area",
    `The area is ${area.toFixed(6)}, from ${counted(tasks, "task")}. It is out by ${error.toExponential(1)}.`,
    "good",
  );
}
