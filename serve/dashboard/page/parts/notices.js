// What appears over the page: questions, long values, and word of an outcome.

import { h } from "../lib/dom.js";
import { asFailure } from "../lib/server.js";
import { icon } from "./icons.js";
import { button, iconButton, problem } from "./widgets.js";
/** @import {Child} from "../lib/dom.js" */

const mostToasts = 3;

export const toasts = h("div", { class: "toasts", "aria-live": "polite" });

/**
 * @param {Node} content
 * @param {number} milliseconds
 */
function toast(content, milliseconds) {
  const element = h("div", "toast", content, iconButton("close", "Dismiss", () => element.remove()));
  toasts.append(element);
  if (toasts.childElementCount > mostToasts) toasts.firstElementChild?.remove();
  setTimeout(() => element.remove(), milliseconds);
}

/** @param {string} text */
export function tell(text) {
  toast(h("p", "done", icon("check"), text), 4000);
}

/** @param {unknown} error */
export function complain(error) {
  toast(problem(asFailure(error)), 15_000);
}

/**
 * Shows a dialog. The focus begins on the button that does nothing.
 * @param {string} title
 * @param {Child[]} content
 * @param {string} [verb] the label of the button that agrees, if there is anything to agree to
 * @returns {Promise<boolean>}
 */
export function ask(title, content, verb) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), ...content, h("footer", {},
    button(verb ? "Cancel" : "Close", () => dialog.close(), { autofocus: true }),
    verb && button(verb, () => dialog.close("yes"), { class: "primary" })));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}
