// Signs in, lays out the page, and shows the view that the address names.

import { switcher, watch } from "./lib/cell.js";
import { fill, h } from "./lib/dom.js";
import { trackReviews } from "./lib/reviews.js";
import { route, takeTicket } from "./lib/route.js";
import { connect, connection, redeem } from "./lib/server.js";
import { trackWorkspaces } from "./lib/workspaces.js";
import { icon } from "./parts/icons.js";
import { toasts } from "./parts/notices.js";
import { sidebar } from "./parts/sidebar.js";
import { restoreTheme } from "./parts/theme.js";
import { button, copyable, empty, heading } from "./parts/widgets.js";
import { agentsView } from "./views/agents.js";
import { overview } from "./views/overview.js";
import { reviewsView } from "./views/reviews.js";
import { timelineView } from "./views/timeline.js";
import { workspaceView } from "./views/workspace.js";

/** @param {AbortSignal} signal */
function currentView(signal) {
  const { view, workspace } = route.value;
  switch (view) {
    case "timeline":
      return h("div", "view", heading("Timeline"), timelineView(signal));
    case "reviews":
      return reviewsView(signal);
    case "agents":
      return agentsView(signal);
  }
  return workspace ? workspaceView(signal, workspace) : overview(signal);
}

/** @param {AbortSignal} signal */
function dashboard(signal) {
  const stage = h("main", { tabindex: -1 });
  const banner = h("div", { class: "banner", role: "status" });
  const show = switcher(signal);
  watch(signal, [route], () => show([route.value.view, route.value.workspace], (lifetime) => {
    stage.replaceChildren(currentView(lifetime));
    if (document.activeElement === document.body) stage.focus();
  }));
  watch(signal, [connection], () => {
    const lost = connection.value === "lost";
    stage.classList.toggle("stale", lost);
    fill(banner, lost && h("p", {}, icon("alert"), h("span", {},
      h("strong", {}, "Disconnected. "), "Apps keep running. If the server has stopped, open the dashboard afresh: ", h("code", {}, "berth ui"))));
  });
  trackWorkspaces(signal);
  trackReviews(signal);
  return h("div", "frame", button("Skip to content", () => stage.focus(), { class: "skip" }), sidebar(signal), h("div", "content", banner, stage), toasts);
}

function signedOut() {
  return h("main", "alone", empty("key", "Open the dashboard from a terminal",
    "This tab has no access. A link works once, in one tab, and what it gives ends after 12 hours, when it is revoked, or when the server stops.", copyable("berth ui")));
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const search = document.querySelector("main input[type=search]");
  const typing = document.activeElement?.matches("input:not([type=radio]), textarea, select");
  if (event.key === "/" && !typing && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
}

/** @returns {Promise<boolean>} whether the address had a ticket */
async function signIn() {
  const ticket = takeTicket();
  if (ticket) await redeem(ticket);
  return ticket !== null;
}

async function main() {
  restoreTheme();
  await signIn();
  // A new link that is pasted over this page differs only in its fragment.
  addEventListener("hashchange", async () => await signIn() && location.reload());
  addEventListener("keydown", shortcut);
  const session = new AbortController();
  document.body.replaceChildren(dashboard(session.signal));
  await connect();
  session.abort();
  document.body.replaceChildren(signedOut());
}

main();
