// Starting, stopping and opening, and the buttons that do it.

import { Cell } from "../lib/cell.js";
import { h } from "../lib/dom.js";
import { asFailure, call, run } from "../lib/server.js";
import { live, up } from "../lib/workspaces.js";
import { ask, complain } from "./notices.js";
import { button, iconButton } from "./widgets.js";
/** @import {Icon} from "./icons.js" */
/** @import {App, Port, Workspace} from "../lib/types.js" */

/** What this page's own start of each workspace is waiting for. */
export const progress = new Cell(/** @type {Record<string, string>} */ ({}));

/**
 * @param {Workspace} w
 * @param {"start_workspace" | "stop_workspace" | "restart_application"} name
 * @param {object} args
 * @returns {Promise<Workspace | false>}
 */
async function drive(w, name, args) {
  const onProgress = (/** @type {string} */ text) => progress.set({ ...progress.value, [w.id]: text });
  try {
    return await run(name, { workspaceId: w.id, ...args }, { onProgress });
  } catch (error) {
    const failure = asFailure(error);
    if (failure.code === "untrusted_repository") return await trust(w) && await drive(w, name, args);
    // The workspace itself shows a failed start, and one that a stop has cut short.
    if (!(["start_failed", "conflict"].includes(failure.code) && failure.details)) complain(failure);
    return false;
  } finally {
    onProgress("");
  }
}

/** @param {Workspace} w */
async function trust(w) {
  const agreed = await ask("Trust this repository?", [
    h("p", {}, "Starting runs the commands in this file as you. An agent may have written it, so read it first."),
    h("pre", "block", `${w.worktreePath}/agent-up.json`),
    h("p", {}, "From then on, agents may start apps in this repository and its worktrees too."),
    h("pre", "block", w.repositoryPath),
  ], "Trust and start");
  return agreed && run("trust_repository", { path: w.worktreePath }).then(() => true, (error) => (complain(error), false));
}

/**
 * @param {Workspace} w
 * @param {App} [app]
 */
export const start = (w, app) => drive(w, "start_workspace", { applications: app && [app.name] });

/**
 * @param {Workspace} w
 * @param {App} [app]
 */
const stop = (w, app) => drive(w, "stop_workspace", { applications: app && [app.name] });

/**
 * @param {Workspace} w
 * @param {App} [app]
 */
async function restart(w, app) {
  if (app) return drive(w, "restart_application", { application: app.name });
  const after = await stop(w) && await start(w);
  if (!after) return false;
  // These start only when they are named.
  const missing = w.applications.filter((before) => up(before) && after.applications.some((a) => a.name === before.name && a.state === "Stopped"));
  return missing.length === 0 ? after : drive(w, "start_workspace", { applications: missing.map(({ name }) => name) });
}

/**
 * The buttons for a workspace, or for one of its apps.
 * @param {Workspace} w
 * @param {{app?: App, compact?: boolean}} [options]
 */
export function controls(w, { app, compact } = {}) {
  const subject = app ?? w;
  /**
   * @param {Icon} icon
   * @param {string} label
   * @param {typeof start} act
   * @param {string} place a button hands the focus to the next in its place
   */
  const control = (icon, label, act, place) => {
    const name = `${label} ${subject.name}`;
    const attributes = { "data-key": `${place} ${w.id} ${app?.name}`, "aria-label": name };
    return compact
      ? iconButton(icon, name, () => act(w, app), attributes)
      : button(label, () => act(w, app), { ...attributes, icon, class: icon === "start" && !app && "primary" });
  };
  return h("div", "controls",
    live(subject) && control("restart", "Restart", restart, "restart"),
    subject.state === "Failed" && control("close", "Clear", stop, "clear"),
    live(subject) ? control("stop", "Stop", stop, "toggle") : control("start", "Start", start, "toggle"));
}

/**
 * Opens a port in a tab of its own. In a frame it would be a third party, and lose its cookies.
 * @param {Workspace} w
 * @param {Port} port
 */
export function openPort(w, { allocatedPort }) {
  call("issue_ticket", { workspaceId: w.id, allocatedPort }).then(({ localUrl }) => window.open(localUrl, "_blank", "noopener"), complain);
}
