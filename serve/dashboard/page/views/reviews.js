// The writes that agents have asked for, each with the very request that approving sends.

import { succession, watch } from "../lib/cell.js";
import { fill, h, list } from "../lib/dom.js";
import { momentOf, sentence } from "../lib/format.js";
import { pendingReviews, readReviews, reviewsFailure } from "../lib/reviews.js";
import { asFailure, call, run } from "../lib/server.js";
import { ask, complain, tell } from "../parts/notices.js";
import { button, empty, heading, loading, problem } from "../parts/widgets.js";
/** @import {Review} from "../lib/types.js" */

const mostDecided = 50;
/** @type {Record<string, string>} */
const looks = { approved: "Running", failed: "Failed", unknown: "Degraded" };

/** @param {AbortSignal} signal */
export function reviewsView(signal) {
  const notice = h("div");
  const waiting = h("div", "stack");
  const decided = h("div", "events card");
  const showWaiting = list(waiting, pendingCard);
  const showDecided = list(decided, (/** @type {Review | string} */ item) => (typeof item === "string" ? h("h2", {}, item) : decidedRow(item)));

  const next = succession(signal);
  watch(signal, [pendingReviews, reviewsFailure], () => {
    const pending = pendingReviews.value;
    fill(notice, reviewsFailure.value ? problem(reviewsFailure.value) : !pending ? loading()
      : pending.length === 0 && empty("reviews", "Nothing waits for you", "When an agent calls a GitHub function that writes, its request waits here until you decide."));
    if (!pending) return;
    showWaiting(pending);
    call("list_reviews", { all: true }, next()).then((all) => {
      const past = all.filter(({ state }) => state !== "pending").slice(-mostDecided).reverse();
      showDecided(past.length ? ["Earlier", ...past] : []);
    }, () => {}); // The queue's own reading reports the failure.
  });
  return h("div", "view", heading("Reviews"), h("div", "scroll stack narrow", notice, waiting, decided));
}

/** @param {Review} review */
function pendingCard(review) {
  const request = h("div", {}, loading());
  // Nothing can be approved before it has been shown.
  const approve = button("Approve", () => decide(review, "approve_review"), { class: "primary", icon: "check", disabled: true });
  const read = () => call("show_review", { reviewId: review.id }).then((whole) => {
    fill(request, requestOf(whole));
    approve.disabled = !whole.request;
  }, (error) => fill(request, problem(asFailure(error), button("Try again", read))));
  read();
  return h("article", "review card padded",
    h("header", {}, h("h2", {}, review.function), h("span", `tag ${review.risk === "destructive" ? "broken" : "waiting"}`, review.risk),
      review.beyondRepository && h("span", "tag broken", "reaches beyond the repository"),
      h("p", "muted", `${review.operationId} on ${review.binding.remoteFullName}, as ${review.login}`)),
    request,
    h("footer", {}, h("span", "muted", `Asked ${momentOf(review.createdAt)}; expires ${momentOf(review.expiresAt)}`),
      button("Reject", () => decide(review, "reject_review"), { icon: "close" }), approve));
}

/**
 * @param {Review} review
 * @param {"approve_review" | "reject_review"} name
 */
async function decide(review, name) {
  try {
    // The queue may have moved under the pointer, so the question repeats the request.
    if (name === "approve_review" && !await ask(`Send ${review.function}?`, [
      requestOf(await call("show_review", { reviewId: review.id })), h("p", {}, `It is sent once, as ${review.login}.`),
    ], "Send")) return;
    const { response } = await run(name, { reviewId: review.id });
    tell(response ? `Sent. GitHub answered ${response.status}.` : "Rejected. Nothing was sent.");
    await readReviews();
  } catch (error) {
    complain(error);
  }
}

/** @param {Review} review */
function requestOf({ request, error }) {
  if (!request) return problem({ message: error ?? "the review has no request" });
  const headers = Object.entries(request.headers).map(([name, value]) => `\n${name}: ${value}`).join("");
  return h("pre", "block request", h("strong", {}, `${request.method} ${request.url}`), h("span", "muted", headers), request.body && `\n\n${request.body}`);
}

/** @param {Review} review */
function decidedRow(review) {
  const entry = h("details", "event state-event decided", h("summary", {},
    h("time", "muted", momentOf(review.createdAt)),
    h("span", { class: "what", "data-state": looks[review.state] ?? "Stopped" }, h("span", "dot"), sentence(review.state)),
    h("strong", "clip", review.function), h("span", "muted clip", review.binding.remoteFullName)));
  entry.addEventListener("toggle", () => call("show_review", { reviewId: review.id }).then((whole) => entry.append(h("div", {},
    requestOf(whole), whole.request && whole.error && problem({ message: whole.error }),
    whole.response && h("pre", "block", h("strong", {}, `${whole.response.status}\n`), JSON.stringify(whole.response.body, null, 2)))), complain), { once: true });
  return entry;
}
