import { svg } from "../lib/dom.js";

// Outlines on a grid of 16.
const outlines = {
  stacks: "M2.5 2.5h11v4h-11zM2.5 9.5h11v4h-11zM5 4.5h.01M5 11.5h.01",
  timeline: "M1.5 8h3l2-5 3 10 2-5h3",
  reviews: "M8 1.75l5.25 2v4c0 3-2.1 5.3-5.25 6.5-3.15-1.2-5.25-3.5-5.25-6.5v-4zM5.75 8l1.6 1.6 2.9-3.1",
  key: "M7.2 8.8a3 3 0 1 0-4.24 4.24 3 3 0 0 0 4.24-4.24l6.3-6.3M11 5l2 2",
  start: "M4.5 3v10l8.5-5z",
  stop: "M4 4h8v8h-8z",
  restart: "M13 8a5 5 0 1 1-1.5-3.57l1.5 1.32M13 2.5v3.25h-3.25",
  open: "M9.5 2.5h4v4M13.5 2.5l-6 6M11.5 9.5v4h-9v-9h4",
  branch: "M4.5 2v8.5M4.5 10.5a1.75 1.75 0 1 0 .01 0M11.5 2.5a1.75 1.75 0 1 0 .01 0M11.5 6c0 4-3 6.25-5.25 6.25",
  folder: "M2 3.5h4l1.5 1.75h6.5v7.25h-12z",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.3 10.3l3.2 3.2",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  check: "M3 8.5l3.25 3.25 6.75-7.5",
  close: "M4 4l8 8M12 4l-8 8",
  alert: "M8 2.25l6.25 11h-12.5zM8 6.75v2.75M8 11.4v.01",
  down: "M8 3v10M4 9l4 4 4-4",
  theme: "M8 2.25a5.75 5.75 0 1 0 .01 0M8 2.25v11.5M8 5.5h5M8 8h5.75M8 10.5h5",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5v6.5",
  console: "M3 4.5l3.5 3.5-3.5 3.5M8.5 12h4.5",
};

/** @typedef {keyof typeof outlines} Icon */

/** @param {Icon} name */
export function icon(name) {
  const solid = name === "start" || name === "stop";
  return svg("svg", { class: solid ? "icon solid" : "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: outlines[name] }));
}
