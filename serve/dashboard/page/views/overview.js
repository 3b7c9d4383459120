// Every workspace, with what needs the operator above.

import { Cell, switcher, watch } from "../lib/cell.js";
import { fill, h, list } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { pendingReviews } from "../lib/reviews.js";
import { href } from "../lib/route.js";
import { listFailure, live, matches, troubled, up, workspaces } from "../lib/workspaces.js";
import { controls, openPort } from "../parts/actions.js";
import { icon } from "../parts/icons.js";
import { badge, branch, copyable, dot, empty, heading, iconButton, loading, problem, searchBox, segments } from "../parts/widgets.js";
/** @import {App, Workspace} from "../lib/types.js" */

/** @type {[string, (w: Workspace) => boolean][]} */
const groups = [["All", () => true], ["Running", live], ["In trouble", troubled], ["Stopped", (w) => w.state === "Stopped"]];

/** @param {AbortSignal} signal */
export function overview(signal) {
  const sought = new Cell("");
  const group = new Cell(groups[0][1]);
  const counts = groups.map(() => h("span", "muted"));
  const attention = h("section", { class: "attention card", "aria-label": "Needs attention" });
  const rows = h("ul", { class: "roster card", "aria-label": "Workspaces" });
  const notice = h("div");
  const showAttention = list(attention, concern);
  const showRows = list(rows, row);
  const showNotice = switcher(signal);

  watch(signal, [workspaces, listFailure, pendingReviews, sought, group], () => {
    const all = workspaces.value ?? [];
    const shown = all.filter((w) => group.value(w) && matches(w, sought.value));
    const waiting = pendingReviews.value?.length;
    groups.forEach(([, has], i) => fill(counts[i], String(all.filter(has).length)));
    showAttention([
      ...(waiting ? [{ link: href({ view: "reviews" }), subject: counted(waiting, "review"), cause: "waiting for your decision", review: true }] : []),
      ...shown.filter(troubled).map((w) => ({ link: href({ workspace: w.id }), subject: w.name, cause: w.lastError })),
    ]);
    showRows(shown);
    showNotice([listFailure.value?.message, !workspaces.value, !all.length, !shown.length], () => fill(notice, shortfall(shown)));
  });

  return h("div", "view",
    heading("Workspaces",
      segments("Show", groups.map(([label, has], i) => [h("span", {}, `${label} `, counts[i]), has]), (has) => group.set(has)),
      searchBox("Filter workspaces", (text) => sought.set(text))),
    h("div", "scroll stack", notice, attention, rows));
}

/** @param {Workspace[]} shown */
function shortfall(shown) {
  if (listFailure.value) return problem(listFailure.value);
  if (!workspaces.value) return loading();
  if (workspaces.value.length === 0) {
    return empty("stacks", "No workspaces yet", "Start one in a folder that has an agent-up.json, and it appears here.", copyable("berth up"));
  }
  return shown.length === 0 && empty("search", "No workspace matches", "The filter looks at names, branches and apps.");
}

/** @param {{link: string, subject: string, cause: string, review?: boolean}} concern */
function concern({ link, subject, cause, review }) {
  return h("a", { href: link, class: review ? "waiting" : "broken", "data-key": `concern ${link}` },
    icon(review ? "reviews" : "alert"), h("strong", "clip", subject), h("span", { class: "clip", title: cause }, cause));
}

/** @param {Workspace} w */
function row(w) {
  return h("li", {},
    h("a", { class: "name clip", href: href({ workspace: w.id }), title: w.name, "data-key": `row ${w.id}` }, w.name),
    badge(w.state), branch(w.branch),
    h("div", "chips", ...w.applications.map((app) => chip(w, app)),
      !!w.warnings?.length && h("span", { class: "warning clip", title: w.warnings[0].message }, w.warnings[0].message)),
    controls(w, { compact: true }));
}

/**
 * @param {Workspace} w
 * @param {App} app
 */
function chip(w, app) {
  const port = up(app) && app.allocatedPorts.find(({ protocol }) => protocol === "http");
  const key = `${w.id} ${app.name}`;
  return h("span", "chip",
    h("a", { href: href({ workspace: w.id, app: app.name }), "data-key": `chip ${key}` }, dot(app.state), h("span", "clip", app.name)),
    port && iconButton("open", `Open ${app.name}`, () => openPort(w, port), { "data-key": `open ${key}` }));
}
