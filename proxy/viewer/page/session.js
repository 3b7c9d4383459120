// Trades the link's ticket for a session, which this tab keeps for this display.

const route = `/session${location.search}`;

let ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
history.replaceState(null, "", location.pathname + location.search);

/** @type {Storage | undefined} */
let storage;
try {
  storage = sessionStorage;
} catch {
  // A browser may deny it to a frame. Then the session lasts until a reload.
}
let secret = storage?.getItem(route);

/**
 * Reports whether the server agrees, and throws if it gave no verdict.
 * @param {Response} reply
 */
function granted(reply) {
  if (reply.status >= 500) throw new Error(reply.statusText);
  return reply.ok;
}

/** Returns the session's secret, or nothing if there is no access. */
export async function admit() {
  if (ticket) {
    const reply = await fetch(route, { method: "POST", headers: { "X-Agent-Up-Ticket": ticket } });
    const redeemed = granted(reply);
    ticket = null;
    if (redeemed) {
      secret = await reply.text();
      storage?.setItem(route, secret);
      return secret;
    }
  }
  return secret && granted(await fetch(route, { headers: { Authorization: `Bearer ${secret}` } })) ? secret : null;
}
