// Turns a line's text and its terminal styles into spans.

import { h } from "./dom.js";
/** @import {Line} from "./types.js" */

/** @typedef {{color?: string, background?: string, bold?: boolean, faint?: boolean, italic?: boolean, underline?: boolean}} Pen */

/** @type {Record<number, Pen>} */
const switches = {
  1: { bold: true }, 2: { faint: true }, 3: { italic: true }, 4: { underline: true },
  22: { bold: false, faint: false }, 23: { italic: false }, 24: { underline: false }, 39: { color: "" }, 49: { background: "" },
};

/** @param {number} index of the 256 colours */
function indexed(index) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  if (index >= 232) return readable(Array(3).fill(8 + (index - 232) * 10));
  return readable([36, 6, 1].map((place) => (Math.floor((index - 16) / place) % 6) * 51));
}

/**
 * Keeps a colour's hue, at a lightness that the theme's background allows.
 * @param {number[]} channels
 */
function readable(channels) {
  return `oklch(from rgb(${channels.join(" ")}) clamp(var(--ink-darkest), l, var(--ink-lightest)) c h)`;
}

/**
 * @param {Pen} pen
 * @param {string} sequence
 */
function apply(pen, sequence) {
  // With colons, a 24-bit colour may have an empty field for its colour space.
  const codes = sequence.replaceAll("::", ":").split(/[;:]/).map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const part = [3, 9].includes(Math.floor(code / 10)) ? "color" : "background";
    if (code === 0) {
      pen = {};
    } else if (code in switches) {
      pen = { ...pen, ...switches[code] };
    } else if (code === 38 || code === 48) {
      pen = { ...pen, [part]: codes.shift() === 5 ? indexed(codes.shift() ?? 0) : readable(codes.splice(0, 3)) };
    } else if ([3, 4, 9, 10].includes(Math.floor(code / 10)) && code % 10 < 8) {
      pen = { ...pen, [part]: indexed(code % 10) };
    }
  }
  return pen;
}

/**
 * @param {string} text
 * @param {Pen} pen
 */
function painted(text, { color, background, ...emphasis }) {
  const classes = Object.entries(emphasis).flatMap(([name, on]) => (on ? [name] : []));
  if (!color && !background && classes.length === 0) return text;
  const span = h("span", classes.join(" "), text);
  // A background is only a tint, so any text stays legible on it in both themes.
  if (background) span.style.background = `color-mix(in srgb, ${background} 24%, transparent)`;
  else if (color) span.style.color = color;
  return span;
}

/**
 * @param {Line} line
 * @param {RegExp} [sought] a global pattern, whose matches are marked
 */
export function paint({ text, styles = [] }, sought) {
  const found = sought ? [...text.matchAll(sought)].slice(0, 32).map((match) => [match.index, match.index + match[0].length]) : [];
  const cuts = [...new Set([0, ...styles.map((style) => style.at), ...found.flat(), text.length])].sort((a, b) => a - b);
  /** @type {Pen} */
  let pen = {};
  return cuts.slice(0, -1).map((start, i) => {
    for (const style of styles) {
      if (style.at === start) pen = apply(pen, style.codes);
    }
    const piece = painted(text.slice(start, cuts[i + 1]), pen);
    return found.some(([from, to]) => from <= start && start < to) ? h("mark", {}, piece) : piece;
  });
}
