// The small pieces that every view is made of.

import { fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { icon } from "./icons.js";
/** @import {Attributes, Child} from "../lib/dom.js" */
/** @import {Icon} from "./icons.js" */

/**
 * @param {string} label
 * @param {() => void} onclick
 * @param {Attributes & {icon?: Icon}} [options]
 */
export function button(label, onclick, { icon: name, ...attributes } = {}) {
  return h("button", { type: "button", ...attributes, onclick }, name && icon(name), label);
}

/**
 * @param {Icon} name
 * @param {string} label
 * @param {() => void} onclick
 * @param {Attributes} [attributes]
 */
export function iconButton(name, label, onclick, attributes) {
  return button("", onclick, { class: "quiet square", icon: name, title: label, "aria-label": label, ...attributes });
}

/**
 * A mark whose shape, too, tells the state.
 * @param {string} state
 */
export function dot(state) {
  return h("span", { class: "dot", "data-state": state, role: "img", "aria-label": state, title: state });
}

/** @param {string} state */
export function badge(state) {
  return h("span", { class: "state", "data-state": state }, h("span", "dot"), state);
}

/** @param {string} name */
export function branch(name) {
  return h("span", { class: "branch", title: name }, name && icon("branch"), h("span", "clip", name));
}

/**
 * @param {string} label
 * @param {(text: string) => void} onInput
 */
export function searchBox(label, onInput) {
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: "false", maxlength: 200 });
  input.addEventListener("input", () => onInput(input.value));
  return h("label", "search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/"));
}

/**
 * A row of choices, of which the first begins chosen.
 * @template T
 * @param {string} label
 * @param {[Child, T][]} choices
 * @param {(value: T) => void} onChoice
 */
export function segments(label, choices, onChoice) {
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label }, ...choices.map(([text, value], i) =>
    h("label", {}, h("input", { type: "radio", name: label, checked: i === 0, onchange: () => onChoice(value) }), text)));
}

/**
 * Text to take elsewhere.
 * @param {string} text
 * @param {string} [shown] what stands in its place on the screen
 */
export function copyable(text, shown = text) {
  const copy = iconButton("copy", "Copy", async () => {
    await navigator.clipboard.writeText(text);
    fill(copy, icon("check"));
    setTimeout(() => fill(copy, icon("copy")), 1500);
  });
  return h("div", "copyable", h("pre", {}, shown), copy);
}

/** @param {[string, Child][]} pairs those with no value are left out */
export function facts(pairs) {
  return h("dl", "facts", ...pairs.flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])));
}

/**
 * @param {Icon} name
 * @param {string} title
 * @param {string} text
 * @param {...Child} actions
 */
export function empty(name, title, text, ...actions) {
  return h("div", "empty", icon(name), h("h2", {}, title), h("p", {}, text), ...actions);
}

export function loading() {
  return h("div", { class: "empty loading", role: "status" }, h("span", { class: "dot", "data-state": "Starting" }), "Loading…");
}

/**
 * @param {{message: string, hint?: string}} fault
 * @param {...Child} more
 */
export function problem({ message, hint }, ...more) {
  return h("div", { class: "problem", role: "alert" }, icon("alert"),
    h("div", {}, h("p", {}, message), hint && h("p", "muted", sentence(hint)), ...more));
}

/**
 * The top of a view.
 * @param {string} title
 * @param {...Child} tools
 */
export function heading(title, ...tools) {
  return h("header", "heading", h("h1", {}, title), ...tools);
}
