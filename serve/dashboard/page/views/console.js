// The newest output, live. The page asks for lines when it is ready for more, and
// skips to the end when it is behind, so that no backlog builds up on either side.

import { paint } from "../lib/ansi.js";
import { batched, Cell, succession, watch } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { counted, timeOf } from "../lib/format.js";
import { call, repeat } from "../lib/server.js";
import { button, empty, loading, problem, searchBox } from "../parts/widgets.js";
/** @import {Line} from "../lib/types.js" */

const pollPause = 250;
const keptLines = 1000;
// With more new lines than this at once, only the last screenful is shown.
const mostNewLines = 250;
const screenful = 100;
const longestLine = 4000;

/**
 * @param {AbortSignal} signal
 * @param {{workspaceId: string, application?: string}} target
 * @param {string[]} apps
 */
export function consoleView(signal, target, apps) {
  const lines = h("div", { class: "lines", tabindex: 0, role: "log", "aria-live": "off", "aria-label": "Output" });
  const notice = h("div", "notice", loading());
  const status = h("span", "muted clip");
  const sought = new Cell("");
  const { paused, pin } = tail(signal, lines);
  const resume = button("Paused. Jump to the newest", () => {
    getSelection()?.removeAllRanges();
    pin();
    lines.focus();
  }, { class: "resume", icon: "down", hidden: true });
  lines.style.setProperty("--name-width", `${Math.min(14, Math.max(...apps.map((name) => name.length)))}ch`);

  const next = succession(signal);
  watch(signal, [sought], () => {
    const literal = sought.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const pattern = literal ? new RegExp(literal, "gi") : undefined;
    const query = { ...target, styled: true, grep: literal && `(?i)${literal}` };
    let cursor = "";
    let flooded = false;

    repeat(next(), pollPause, async (running) => {
      resume.hidden = !paused();
      if (document.hidden || (cursor && paused())) return;
      let page = cursor ? await call("get_workspace_console", { ...query, after: cursor, lineLimit: mostNewLines }, running) : undefined;
      const behind = page?.truncated ?? false;
      const anew = !page || behind || flooded;
      if (!page || anew) page = await call("get_workspace_console", { ...query, lineLimit: behind ? screenful : keptLines }, running);
      if (cursor && paused()) return;
      [cursor, flooded] = [page.cursor, behind];
      if (!anew && page.lines.length === 0 && !notice.querySelector(".problem")) return;

      if (anew) lines.replaceChildren();
      lines.append(...page.lines.map((line) => row(line, pattern, target.application ? undefined : apps)));
      while (lines.childElementCount > keptLines) lines.firstElementChild?.remove();
      pin();
      const count = lines.childElementCount;
      fill(status, flooded ? "Too fast to show in full; search covers all that is stored"
        : `${count === keptLines || (anew && page.truncated) ? "The newest " : ""}${counted(count, pattern ? "matching line" : "line")}`);
      fill(notice, count === 0 && (pattern
        ? empty("search", "No line matches", "New lines that do will appear here.")
        : empty("console", "No output yet", "Lines appear here as they are written.")));
    }, (failure) => fill(notice, problem(failure)));
  });

  let typed = "";
  const search = batched(200, () => sought.set(typed));
  return h("div", "console", h("div", "toolbar", searchBox("Search the output", (text) => {
    typed = text;
    search();
  }), status), notice, lines, resume);
}

/**
 * Keeps a box scrolled to its end, until the reader scrolls up or selects text.
 * @param {AbortSignal} signal
 * @param {HTMLElement} box
 */
function tail(signal, box) {
  let pinnedAt = 0;
  let scrolledUp = false;
  const pin = () => {
    box.scrollTop = box.scrollHeight;
    [pinnedAt, scrolledUp] = [box.scrollTop, false];
  };
  box.addEventListener("scroll", () => {
    scrolledUp = box.scrollTop !== pinnedAt && box.scrollHeight - box.scrollTop - box.clientHeight > 4;
  });
  const resizing = new ResizeObserver(() => scrolledUp || pin());
  resizing.observe(box);
  signal.addEventListener("abort", () => resizing.disconnect());
  const selecting = () => getSelection()?.type === "Range" && box.contains(getSelection()?.anchorNode ?? null);
  return { pin, paused: () => scrolledUp || selecting() };
}

/**
 * @param {Line} line
 * @param {RegExp} [pattern]
 * @param {string[]} [apps] given when each line names its app
 */
function row(line, pattern, apps) {
  const excess = line.text.length - longestLine;
  return h("div", line.stream,
    h("time", { title: line.stream }, timeOf(line.time)),
    apps && h("span", `source clip hue-${apps.indexOf(line.application) % 5}`, line.application),
    h("span", "text", ...paint({ ...line, text: line.text.slice(0, longestLine) }, pattern),
      excess > 0 && h("span", "muted", ` … and ${counted(excess, "more character")}`)));
}
