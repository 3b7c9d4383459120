// One workspace: its apps, and the tabs of the one that is chosen.

import { switcher, watch } from "../lib/cell.js";
import { fill, h, list } from "../lib/dom.js";
import { counted, timeOf } from "../lib/format.js";
import { href, route } from "../lib/route.js";
import { call, repeat } from "../lib/server.js";
import { live, troubled, up, workspaces } from "../lib/workspaces.js";
import { controls, progress } from "../parts/actions.js";
import { icon } from "../parts/icons.js";
import { badge, branch, dot, empty, loading, problem } from "../parts/widgets.js";
import { tabsOf } from "./tabs.js";
/** @import {App, Finding, Workspace} from "../lib/types.js" */

const diagnosePause = 30_000;

/**
 * @param {AbortSignal} signal
 * @param {string} id
 */
export function workspaceView(signal, id) {
  const header = h("header", "heading summary");
  const waiting = h("span", { class: "muted clip", role: "status" });
  const problems = h("div", "problems");
  const apps = h("nav", { class: "apps", "aria-label": "Apps" });
  const tabs = h("nav", { class: "tabs", "aria-label": "Tabs" });
  const appTools = h("div", "app-tools");
  const panel = h("div", "panel");
  const whole = [header, problems, apps, h("div", "tab-bar", tabs, appTools), panel];
  const view = h("div", "view");
  const [showWhole, showHeader, showTools, showPanel, diagnose] = Array.from({ length: 5 }, () => switcher(signal));
  const [showApps, showTabs, showProblems] = [list(apps, appCard), list(tabs, tabLink), list(problems, finding)];

  watch(signal, [progress], () => fill(waiting, progress.value[id]));
  watch(signal, [workspaces, route], () => {
    const w = workspaces.value?.find((candidate) => candidate.id === id);
    showWhole([!w, !workspaces.value], () => fill(view, ...(w ? whole : [absence()])));
    if (!w) return [showPanel, diagnose].forEach((show) => show(null, () => {}));

    const app = w.applications.find(({ name }) => name === route.value.app);
    const offered = tabsOf(w, app);
    const tab = offered.find((t) => t.id === route.value.tab) ?? offered.find((t) => t.usual) ?? offered[0];
    showHeader(w, () => fill(header, ...summary(w, waiting)));
    showApps([undefined, ...w.applications].map((a) => ({
      link: href({ workspace: id, app: a?.name, tab: route.value.tab }), current: a === app,
      name: a?.name ?? "All apps", state: a?.state, note: a ? noteOn(a) : `${w.applications.filter(up).length} of ${w.applications.length} running`,
    })));
    showTabs(offered.map((t) => ({ link: href({ workspace: id, app: app?.name, tab: t.id }), label: t.label, current: t === tab })));
    showTools(app ?? null, () => fill(appTools, ...(app ? [h("span", "muted clip", lifeOf(app)), controls(w, { app })] : [])));
    showPanel([app?.name, tab.id, tab.dependsOn], (lifetime) => {
      fill(panel, tab.build(lifetime));
      requestAnimationFrame(() => view.querySelectorAll("[aria-current]").forEach((link) => link.scrollIntoView({ block: "nearest" })));
    });
    diagnose(w.applications.map((a) => [troubled(a), a.error]), (lifetime) => repeat(lifetime, diagnosePause, async (running) => {
      showProblems((await call("get_workspace_diagnostics", { workspaceId: id }, running)).problems);
    }, ({ message, hint }) => showProblems([{ message, hint }])));
  });
  return view;
}

function absence() {
  if (!workspaces.value) return loading();
  return empty("stacks", "This workspace is gone", "It was removed, or it belongs to another state folder.", h("a", { href: "#" }, "Show all workspaces"));
}

/**
 * @param {Workspace} w
 * @param {Node} waiting
 */
function summary(w, waiting) {
  return [
    h("div", "title", h("h1", "clip", w.name), badge(w.state), waiting),
    controls(w),
    h("div", "whereabouts", w.branch && branch(w.branch), w.commit && h("code", {}, w.commit.slice(0, 7)),
      h("span", { class: "branch", title: w.worktreePath }, icon("folder"), h("span", "clip", w.worktreePath.split("/").slice(-2).join("/")))),
  ];
}

/** @param {App} app */
function noteOn(app) {
  const ports = app.allocatedPorts.filter((port) => port.allocatedPort).map((port) => `:${port.allocatedPort}`);
  return (app.state === "Running" && ports.join(" ")) || app.state;
}

/** @param {App} app */
function lifeOf(app) {
  return [
    app.kind, live(app) && app.pid && `pid ${app.pid}`, live(app) && app.startedAt && `since ${timeOf(app.startedAt)}`,
    app.restarts && counted(app.restarts, "restart"),
  ].filter(Boolean).join(" · ");
}

/** @param {{link: string, current: boolean, name: string, state?: string, note: string}} card */
function appCard({ link, current, name, state, note }) {
  return h("a", { href: link, title: name, "aria-current": current && "true", "data-key": `app ${state ? name : ""}` },
    state ? dot(state) : icon("stacks"), h("strong", "clip", name), h("span", "muted clip", note));
}

/** @param {{link: string, label: string, current: boolean}} tab */
function tabLink({ link, label, current }) {
  return h("a", { href: link, "aria-current": current && "page", "data-key": link }, label);
}

/** @param {Finding} finding */
function finding({ application, message, hint, lastLines }) {
  return problem({ message: application ? `${application}: ${message}` : message, hint },
    !!lastLines?.length && h("details", {}, h("summary", {}, "Its last lines"), h("pre", {}, lastLines.join("\n"))));
}
