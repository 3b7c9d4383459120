import { Cell, succession, switcher, watch } from "../lib/cell.js";
import { fill, h, list } from "../lib/dom.js";
import { call, repeat } from "../lib/server.js";
import { chart } from "../parts/chart.js";
import { empty, loading, problem, searchBox, segments } from "../parts/widgets.js";
/** @import {Report, Series} from "../lib/types.js" */

const pollPause = 10_000;
const mostCharts = 36;

/**
 * @param {AbortSignal} signal
 * @param {{workspaceId: string, application?: string}} target
 */
export function metricsView(signal, target) {
  const report = new Cell(/** @type {Report | undefined} */ (undefined));
  const sought = new Cell("");
  const points = new Cell(30);
  const notice = h("div", "stack", loading());
  const status = h("span", "muted clip");
  const cards = h("div", "figures");
  const charts = h("div", "charts");
  const showNotice = switcher(signal);
  const showCards = list(cards, card);
  const showCharts = list(charts, (/** @type {Series} */ series) => chart(series, target.application ? "" : series.application));

  const next = succession(signal);
  watch(signal, [points], () => repeat(next(), pollPause, async (running) => {
    report.set(await call("get_application_metrics", { ...target, points: points.value }, running));
  }, (failure) => showNotice(failure.message, () => fill(notice, problem(failure)))));

  watch(signal, [report, sought], () => {
    if (!report.value) return;
    const { summary, series, problems, truncated } = report.value;
    const matching = series.filter((s) => `${s.application} ${s.title}`.toLowerCase().includes(sought.value.toLowerCase()));
    showCards(sought.value ? [] : summary);
    showCharts(matching.slice(0, mostCharts));
    fill(status, matching.length > mostCharts ? `${mostCharts} of ${matching.length} series; filter to see the others`
      : `Sampled every 30 s${truncated ? "; some series or samples are left out" : ""}`);
    showNotice([problems, !series.length, !matching.length], () => fill(notice,
      ...problems.map(({ application, message }) => problem({ message: `${application}: ${message}` })),
      matching.length === 0 && (series.length
        ? empty("search", "No metric matches", "The filter looks at the names of metrics and apps.")
        : empty("timeline", "No samples yet", "CPU and memory are sampled while an app runs. Give a port a metrics path to add the app's own figures."))));
  });

  return h("div", "pane",
    h("div", "toolbar", searchBox("Filter metrics", (text) => sought.set(text)), status,
      segments("Period", [["15 min", 30], ["1 hour", 120]], (count) => points.set(count))),
    h("div", "scroll stack", notice, cards, charts));
}

/** @param {Report["summary"][number]} card */
function card({ label, value, hint }) {
  return h("div", "figure card", h("span", { class: "muted clip", title: label }, label), h("strong", "clip", value), h("span", "muted clip", hint));
}
