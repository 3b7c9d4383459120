// Where the page is. The fragment holds it, so that Back and reloading work.

import { Cell } from "./cell.js";

function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const field = (/** @type {string} */ name) => fields.get(name) ?? "";
  return { view: field("view"), workspace: field("workspace"), app: field("app"), tab: field("tab") };
}

export const route = new Cell(read());
addEventListener("hashchange", () => route.set(read()));

/** @param {Partial<ReturnType<typeof read>>} to */
export function href(to) {
  return `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`;
}

/** Takes the ticket out of the address and the history. */
export function takeTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket) history.replaceState(null, "", "/");
  return ticket;
}
