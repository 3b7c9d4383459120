import { watch } from "../lib/cell.js";
import { fill, h, list } from "../lib/dom.js";
import { pendingReviews } from "../lib/reviews.js";
import { href, route } from "../lib/route.js";
import { connection } from "../lib/server.js";
import { troubled, workspaces } from "../lib/workspaces.js";
import { icon } from "./icons.js";
import { themeButton } from "./theme.js";
import { dot } from "./widgets.js";
/** @import {Icon} from "./icons.js" */

/** @param {AbortSignal} signal */
export function sidebar(signal) {
  const views = h("nav", { class: "views", "aria-label": "Views" });
  const stacks = h("nav", { class: "stacks", "aria-label": "Workspaces" });
  const status = h("span", "connection");
  const showViews = list(views, viewLink);
  const showStacks = list(stacks, workspaceLink);

  watch(signal, [route, workspaces, pendingReviews], () => {
    const all = workspaces.value ?? [];
    const { view, workspace } = route.value;
    const [broken, waiting] = [all.filter(troubled).length, pendingReviews.value?.length ?? 0];
    showViews([
      { view: "", label: "Workspaces", symbol: "stacks", current: !view && !workspace, count: broken },
      { view: "timeline", label: "Timeline", symbol: "timeline", current: view === "timeline" },
      { view: "reviews", label: "Reviews", symbol: "reviews", current: view === "reviews", count: waiting },
      { view: "agents", label: "Agent access", symbol: "key", current: view === "agents" },
    ]);
    showStacks(all.map(({ id, name, state }) => ({ id, name, state, current: id === workspace })));
    document.title = `${broken + waiting ? `(${broken + waiting}) ` : ""}berth`;
  });
  watch(signal, [connection], () => {
    const [state, text] = { live: ["Running", "Live"], connecting: ["Starting", "Connecting"], lost: ["Failed", "Offline"], refused: [] }[connection.value];
    fill(status, h("span", { class: "dot", "data-state": state }), text);
  });

  return h("aside", "sidebar",
    h("a", { class: "brand", href: "#" }, h("img", { src: "/icon.svg", alt: "" }), "berth"),
    views, stacks, h("footer", {}, status, themeButton()));
}

/** @param {{view: string, label: string, symbol: Icon, current: boolean, count?: number}} link */
function viewLink({ view, label, symbol, current, count }) {
  return h("a", { href: href({ view }), "aria-current": current && "page", "data-key": `view ${view}` },
    icon(symbol), h("span", "clip", label), !!count && h("span", view ? "count waiting" : "count broken", String(count)));
}

/** @param {{id: string, name: string, state: string, current: boolean}} link */
function workspaceLink({ id, name, state, current }) {
  return h("a", { href: href({ workspace: id }), title: name, "aria-current": current && "page", "data-key": `side ${id}` },
    dot(state), h("span", "clip", name));
}
