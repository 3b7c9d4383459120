// Every workspace, kept up to date.

import { batched, Cell, succession } from "./cell.js";
import { call, follow, repeat } from "./server.js";
/** @import {Failure} from "./server.js" */
/** @import {App, Workspace} from "./types.js" */

// A switch of branch, or an edit of a stopped stack's manifest, leaves no event to follow.
const rereadPause = 15_000;

export const workspaces = new Cell(/** @type {Workspace[] | undefined} */ (undefined));
export const listFailure = new Cell(/** @type {Failure | undefined} */ (undefined));

/** @param {AbortSignal} signal */
export function trackWorkspaces(signal) {
  /** @type {Map<string, Workspace>} */
  let known = new Map();
  const publish = () => workspaces.set([...known.values()].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })));
  const publishSoon = batched(60, publish);
  const next = succession(signal);
  repeat(signal, rereadPause, async (running) => {
    const following = next();
    known = new Map((await call("list_workspaces", {}, running)).map((w) => [w.id, w]));
    listFailure.set(undefined);
    publish();
    follow("list_workspaces", {}, AbortSignal.any([following, running]), (w) => {
      if (w.removed) known.delete(w.id);
      else known.set(w.id, w);
      publishSoon();
    }).catch(() => {}); // The next reading tries again.
  }, (failure) => listFailure.set(failure));
}

/** @param {Workspace | App} subject */
export const troubled = ({ state }) => ["Failed", "Degraded", "Unhealthy"].includes(state);

/** @param {Workspace | App} subject */
export const live = ({ state }) => !["Stopped", "Failed", "Completed"].includes(state);

/** @param {App} app */
export const up = ({ state }) => state === "Running" || state === "Unhealthy";

/**
 * @param {Workspace} w
 * @param {string} text
 */
export function matches(w, text) {
  const subject = [w.name, w.branch, ...w.applications.map((app) => app.name)].join("\n").toLowerCase();
  return text.toLowerCase().split(/\s+/).every((word) => subject.includes(word));
}
