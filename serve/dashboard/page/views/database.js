// A database's tables, a statement, and its rows.

import { succession } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { asFailure, run } from "../lib/server.js";
import { ask } from "../parts/notices.js";
import { button, copyable, empty, iconButton, loading, problem } from "../parts/widgets.js";
/** @import {Rows} from "../lib/types.js" */

const longestCell = 80;
const numeric = /^(unsigned )?((tiny|small|medium|big)?int(eger)?|numeric|decimal|real|double|float)\b/i;

/** The statement that was last typed for each app, so that a visit to another tab keeps it. */
const drafts = /** @type {Map<string, string>} */ (new Map());

/**
 * @param {AbortSignal} signal
 * @param {{workspaceId: string, application?: string}} target
 */
export function databaseView(signal, target) {
  const draftKey = JSON.stringify(target);
  const chooser = h("select", { "aria-label": "Database", onchange: () => listTables(chooser.value) });
  const tables = h("div", "tables");
  const editor = h("textarea", {
    "aria-label": "SQL", placeholder: "SELECT …", rows: 3, spellcheck: "false", autocapitalize: "off",
    onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && query(),
  }, drafts.get(draftKey));
  const status = h("span", { class: "muted clip", role: "status" }, "Read-only. Ctrl+Enter runs the statement.");
  const result = h("div", { class: "result", tabindex: 0, "aria-label": "Result" }, empty("table", "No query yet", "Pick a table, or write a statement."));
  const [nextListing, nextQuery] = [succession(signal), succession(signal)];
  signal.addEventListener("abort", () => drafts.set(draftKey, editor.value));

  /** @param {string} wanted empty for the app's own database */
  async function listTables(wanted) {
    const listing = nextListing();
    fill(tables, loading());
    try {
      const { database, databases } = await run("database_list", target, { signal: listing });
      fill(chooser, ...databases.map((name) => h("option", { value: name, selected: name === (wanted || database) }, name)));
      const found = await run("database_tables", { ...target, database: chooser.value }, { signal: listing });
      fill(tables, found.tables.length === 0 && h("p", "muted", "No tables"), ...found.tables.map((name, i) => button(name, () => {
        editor.value = `SELECT * FROM ${found.identifiers[i]}`;
        query();
      }, { class: "quiet", icon: "table", title: name })));
    } catch (error) {
      if (listing.aborted) return;
      fill(tables);
      fill(result, problem(asFailure(error)));
    }
  }

  async function query() {
    if (!editor.value.trim()) return editor.focus();
    const running = nextQuery();
    fill(status, "Running…");
    try {
      const rows = await run("database_query", { ...target, database: chooser.value, sql: editor.value }, { signal: running });
      fill(status, `${rows.truncated ? "The first " : ""}${counted(rows.rows.length, "row")} in ${rows.milliseconds} ms`, rows.redacted && "; credentials are masked");
      fill(result, grid(rows));
    } catch (error) {
      if (running.aborted) return;
      fill(status, "Failed");
      fill(result, problem(asFailure(error)));
    }
  }

  listTables("");
  return h("div", "database",
    h("div", "schema", h("div", "chooser", chooser, iconButton("restart", "List the tables again", () => listTables(chooser.value))), tables),
    h("div", "pane", h("div", "editor", editor, h("div", "run", status, button("Run", query, { class: "primary", icon: "start" }))), result));
}

/** @param {Rows} result */
function grid({ columns, types, rows }) {
  const alignments = types.map((type) => (numeric.test(type) ? "number" : ""));
  return h("table", {},
    h("thead", {}, h("tr", {}, ...columns.map((name, i) => h("th", { scope: "col", class: alignments[i] }, name, h("span", "muted", types[i]))))),
    h("tbody", {}, ...rows.map((row) => h("tr", {}, ...row.map((value, i) => h("td", alignments[i], cell(columns[i], value)))))));
}

/**
 * @param {string} column
 * @param {string | null} value
 */
function cell(column, value) {
  if (value === null) return h("span", "null", "NULL");
  if (value.length <= longestCell && !value.includes("\n")) return value;
  return button(`${value.slice(0, longestCell).split("\n")[0]}…`, () => ask(column, [copyable(value)]), { class: "more", title: "Show the whole value" });
}
