import { fill, h } from "../lib/dom.js";
import { asFailure, call } from "../lib/server.js";
import { complain } from "../parts/notices.js";
import { button, loading, problem } from "../parts/widgets.js";

/**
 * The viewer, which has an origin and a ticket of its own.
 * @param {AbortSignal} signal
 * @param {{workspaceId: string, application?: string}} target
 */
export function desktopView(signal, target) {
  const view = h("div", "pane desktop", loading());
  const link = async () => (await call("desktop_viewer_ticket", target, signal)).localUrl;
  const popOut = () => link().then((url) => window.open(url, "_blank", "noopener"), complain);
  const show = () => link().then(
    (src) => fill(view,
      // The viewer keeps every key, Tab included, so the keyboard's way in is the button.
      h("iframe", { class: "viewer", tabindex: -1, title: `The display of ${target.application}`, src }),
      button("Open in a tab", popOut, { class: "pop-out", icon: "open" })),
    (error) => fill(view, h("div", "scroll stack", problem(asFailure(error)), h("div", {}, button("Try again", show)))));
  show();
  return view;
}
