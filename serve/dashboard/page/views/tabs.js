// Which tabs an app has, and in what order.

import { h } from "../lib/dom.js";
import { live, up } from "../lib/workspaces.js";
import { openPort, start } from "../parts/actions.js";
import { button, copyable, empty, facts } from "../parts/widgets.js";
import { consoleView } from "./console.js";
import { databaseView } from "./database.js";
import { desktopView } from "./desktop.js";
import { metricsView } from "./metrics.js";
import { timelineView } from "./timeline.js";
/** @import {App, Port, Workspace} from "../lib/types.js" */

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} label
 * @property {boolean} [usual] the first such tab is shown unless another is asked for
 * @property {unknown} [dependsOn] the tab is built anew when this changes
 * @property {(signal: AbortSignal) => Node} build
 */

/**
 * @param {Workspace} w
 * @param {App} [app] none stands for all of them
 * @returns {Tab[]}
 */
export function tabsOf(w, app) {
  const target = { workspaceId: w.id, application: app?.name };
  /** @type {Tab[]} */
  const tabs = [
    { id: "console", label: "Console", usual: true, build: (signal) => consoleView(signal, target, w.applications.map(({ name }) => name)) },
    { id: "metrics", label: "Metrics", dependsOn: (app ? [app] : w.applications).map(up), build: (signal) => metricsView(signal, target) },
  ];
  if (!app) return [...tabs, { id: "timeline", label: "Timeline", build: (signal) => timelineView(signal, w.id) }];

  tabs.unshift(...app.allocatedPorts.map((port, i) => ({
    id: `port-${i + 1}`, label: port.variable || `Port ${i + 1}`, dependsOn: [port, app.state], build: () => portView(w, app, port),
  })));
  if (app.kind === "Desktop") {
    tabs.unshift({ id: "desktop", label: "Desktop", usual: true, dependsOn: up(app) || app.state, build: (signal) => (up(app) ? desktopView(signal, target) : idle(w, app)) });
  }
  if (app.database) {
    tabs.push({ id: "database", label: "Database", dependsOn: up(app) || app.state, build: (signal) => (up(app) ? databaseView(signal, target) : idle(w, app)) });
  }
  return tabs;
}

/**
 * @param {Workspace} w
 * @param {App} app
 */
function idle(w, app) {
  if (live(app)) return empty("restart", `${app.name} is ${app.state.toLowerCase()}`, "The console shows what it is doing.");
  return empty("stop", `${app.name} is not running`, "The console has the output of its last run.", button(`Start ${app.name}`, () => start(w, app), { icon: "start" }));
}

/**
 * @param {Workspace} w
 * @param {App} app
 * @param {Port} port
 */
function portView(w, app, port) {
  if (!up(app)) return idle(w, app);
  return h("div", "scroll stack narrow",
    port.protocol === "http" && h("section", "card padded offer",
      h("div", {}, h("h2", {}, "In a browser"),
        h("p", "muted", "It opens by a one-time ticket, with cookies and storage of its own.")),
      button(`Open ${app.name}`, () => openPort(w, port), { class: "primary", icon: "open" })),
    h("section", "card padded", h("h2", {}, "For programs on this machine"), facts([
      ["Address", copyable(port.url)],
      ["Variable", port.variable && copyable(`${port.variable}=${port.allocatedPort}`)],
      ["Declared port", port.defaultPort > 0 && h("code", {}, String(port.defaultPort))],
    ])));
}
