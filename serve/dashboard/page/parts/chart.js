// A series over time. The pointer, or the arrow keys, read single samples.

import { fill, h, svg } from "../lib/dom.js";
import { measure, timeOf } from "../lib/format.js";
/** @import {Series} from "../lib/types.js" */

// Samples are 30 s apart, so the app was not running for a longer gap.
const longestGap = 75_000;

/**
 * A round number at or beyond a value, whose half is round too.
 * @param {number} value at least 0
 * @param {string} unit
 */
function ceiling(value, unit) {
  if (value === 0) return 0;
  const scale = unit === "bytes" ? 1024 ** Math.floor(Math.log2(value) / 10) : 1;
  const decade = scale * 10 ** Math.floor(Math.log10(value / scale));
  return decade * ([1, 2, 3, 4, 6, 8].find((step) => step * decade >= value) ?? 10);
}

/**
 * @param {Series} series
 * @param {string} owner the app's name, where several are shown
 */
export function chart({ title, unit, points, application, key }, owner) {
  const times = points.map((point) => Date.parse(point.timestamp));
  const values = points.map((point) => point.value);
  const last = points.length - 1;
  const bottom = -ceiling(-Math.min(0, ...values), unit) || 0;
  const top = ceiling(Math.max(0, ...values), unit) || (bottom ? 0 : 1);
  const begin = Math.min(times[0], times[last] - 60_000);
  const x = (/** @type {number} */ i) => (100 * (times[i] - begin)) / (times[last] - begin);
  const y = (/** @type {number} */ value) => (100 * (top - value)) / (top - bottom);

  /** @type {number[][]} */
  const runs = [];
  times.forEach((time, i) => (time - times[i - 1] <= longestGap ? runs[runs.length - 1].push(i) : runs.push([i])));
  const trace = (/** @type {number[]} */ run) => run.map((i) => `${x(i)} ${y(values[i])}`).join("L");
  const cursor = svg("path", "cursor");
  const marker = svg("path", "marker");
  const drawing = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
    svg("path", { class: "area", d: runs.map((run) => `M${x(run[0])} ${y(0)}L${trace(run)}V${y(0)}Z`).join("") }),
    svg("path", { class: "trace", d: runs.map((run) => `M${trace(run)}h0`).join("") }),
    cursor, marker);

  const reading = h("span", "reading");
  const plot = h("div", {
    class: "plot", tabindex: 0, role: "slider", "aria-label": title, "aria-valuemin": 0, "aria-valuemax": last,
    "data-key": `chart ${application} ${key}`,
    onpointermove(/** @type {PointerEvent} */ event) {
      const box = drawing.getBoundingClientRect();
      const distances = times.map((_, i) => Math.abs(box.left + (x(i) * box.width) / 100 - event.clientX));
      read(distances.indexOf(Math.min(...distances)));
    },
    onpointerleave: () => read(last),
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const to = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      read(Math.max(0, Math.min(to, last)));
    },
  }, h("div", "scale", ...[top, (top + bottom) / 2, bottom].map((value) => h("span", {}, measure(value, unit)))), drawing,
  h("div", "period", h("span", {}, timeOf(begin)), h("span", {}, timeOf(times[last]))));

  let shown = last;
  /** @param {number} i */
  function read(i) {
    shown = i;
    cursor.setAttribute("d", i === last ? "" : `M${x(i)} 0V100`);
    marker.setAttribute("d", `M${trace([i])}h0`);
    fill(reading, i !== last && h("span", "muted", timeOf(times[i])), measure(values[i], unit));
    plot.ariaValueNow = String(i);
    plot.ariaValueText = `${measure(values[i], unit)} at ${timeOf(times[i])}`;
  }
  read(last);
  return h("figure", "chart card", h("figcaption", {}, h("span", { class: "clip", title }, owner && h("span", "muted", `${owner} · `), title), reading), plot);
}
