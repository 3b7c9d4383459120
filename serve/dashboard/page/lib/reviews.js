// The review queue, kept up to date.

import { Cell } from "./cell.js";
import { call, repeat } from "./server.js";
/** @import {Failure} from "./server.js" */
/** @import {Review} from "./types.js" */

const pollPause = 2000;

/** The reviews that wait, oldest first and without their requests. */
export const pendingReviews = new Cell(/** @type {Review[] | undefined} */ (undefined));
export const reviewsFailure = new Cell(/** @type {Failure | undefined} */ (undefined));

/** @param {AbortSignal} [signal] */
export async function readReviews(signal) {
  const pending = await call("list_reviews", {}, signal);
  reviewsFailure.set(undefined);
  if (JSON.stringify(pending) !== JSON.stringify(pendingReviews.value)) pendingReviews.set(pending);
}

/** @param {AbortSignal} signal */
export function trackReviews(signal) {
  repeat(signal, pollPause, readReviews, (failure) => reviewsFailure.set(failure));
}
