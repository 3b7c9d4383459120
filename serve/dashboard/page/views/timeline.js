// What has happened, the newest first.

import { batched, Cell, succession, watch } from "../lib/cell.js";
import { fill, h, list } from "../lib/dom.js";
import { dayOf, timeOf } from "../lib/format.js";
import { href } from "../lib/route.js";
import { asFailure, call, follow, repeat } from "../lib/server.js";
import { complain } from "../parts/notices.js";
import { button, empty, loading, problem, searchBox, segments } from "../parts/widgets.js";
/** @import {TimelineEvent} from "../lib/types.js" */

const pageSize = 200;
const retryPause = 3000;

/**
 * @param {AbortSignal} signal
 * @param {string} [workspaceId] none stands for all
 */
export function timelineView(signal, workspaceId) {
  const kind = new Cell("");
  const notice = h("div", {}, loading());
  const rows = h("div", "events card");
  const older = button("Show older events", readOlder, { class: "older", hidden: true });
  const showRows = list(rows, (/** @type {TimelineEvent | string} */ item) => (typeof item === "string" ? h("h2", {}, item) : row(item, !workspaceId)));
  const query = () => ({ workspaceId, all: !workspaceId, kind: kind.value, limit: pageSize });
  const next = succession(signal);
  let lifetime = signal;
  let sought = "";
  let room = pageSize;
  /** @type {TimelineEvent[]} by id */
  let events = [];

  function show() {
    // A command is recorded when it ends, and reads best by when it began.
    const shown = events.filter((e) => !sought || JSON.stringify(Object.values(e)).toLowerCase().includes(sought))
      .sort((a, b) => Date.parse(b.time) - Date.parse(a.time) || b.id - a.id);
    const days = shown.map((e) => dayOf(e.time));
    showRows(shown.flatMap((e, i) => (days[i] === days[i - 1] ? [e] : [days[i], e])));
    fill(notice, shown.length === 0 && (sought
      ? empty("search", "No event matches", "The filter looks at the events that are loaded.")
      : empty("timeline", "Nothing has happened yet", "Starts, crashes, health changes, writes and browser events appear here.")));
  }
  const showSoon = batched(150, show);

  async function readOlder() {
    const reading = lifetime;
    try {
      const page = await call("list_events", { ...query(), before: events[0].id }, reading);
      events = [...page.events.filter(({ id }) => id < events[0].id), ...events];
      [room, older.hidden] = [room + pageSize, !page.truncated];
      show();
    } catch (error) {
      if (!reading.aborted) complain(asFailure(error));
    }
  }

  watch(signal, [kind], () => repeat(lifetime = next(), retryPause, async (running) => {
    const page = await call("list_events", query(), running);
    [events, room, older.hidden] = [page.events, pageSize, !page.truncated];
    show();
    await follow("list_events", { ...query(), after: page.cursor }, running, (event) => {
      if (events.push(event) > room) {
        events.shift();
        older.hidden = false;
      }
      showSoon();
    });
  }, (failure) => fill(notice, problem(failure))));

  return h("div", "pane",
    h("div", "toolbar", searchBox("Filter events", (text) => {
      sought = text.toLowerCase();
      showSoon();
    }), h("span", "clip"), segments("Kind", [["All", ""], ["Apps", "state"], ["Writes", "command"], ["Browser", "audit"]], (value) => kind.set(value))),
    h("div", "scroll stack", notice, rows, older));
}

/**
 * @param {TimelineEvent} e
 * @param {boolean} named whether to say which workspace it is about
 */
function row(e, named) {
  const failed = !["", "ok", "success"].includes(e.outcome);
  const state = e.kind === "state";
  // The source that a page claims is never shown here: it could be "operator".
  const who = state ? e.application : e.kind === "audit" ? "browser" : e.source;
  const what = state ? (failed && e.action === "Starting" ? "Restarting" : e.action) : `${e.action}${failed ? `: ${e.outcome}` : ""}`;
  const brief = state ? String(e.details.error ?? "")
    : Object.entries(e.details).flatMap(([name, value]) => (name === "workspaceId" && e.workspaceId ? [] : `${name}=${JSON.stringify(value)}`)).join(" ");
  const entry = h("details", { class: `event ${e.kind}-event`, "data-named": named },
    h("summary", {},
      h("time", "muted", timeOf(e.time)),
      named && h("span", "where clip", e.workspace),
      h("span", "who", h("span", "clip", who)),
      h("span", { class: "what", "data-state": failed ? (state ? "Failed" : "Degraded") : state && e.action }, state && h("span", "dot"), h("span", "clip", what)),
      h("span", "brief muted clip", brief.slice(0, 300))));
  entry.addEventListener("toggle", () => entry.append(h("div", {},
    h("pre", "block", JSON.stringify(e, null, 2)),
    named && e.workspace && h("a", { href: href({ workspace: e.workspaceId }) }, `Go to ${e.workspace}`))), { once: true });
  return entry;
}
