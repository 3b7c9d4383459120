// How agents reach berth.

import { Cell, succession, switcher, watch } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { call, repeat, run } from "../lib/server.js";
import { ask, complain, tell } from "../parts/notices.js";
import { button, copyable, facts, heading, loading, problem } from "../parts/widgets.js";
/** @import {Server} from "../lib/types.js" */

const pollPause = 5000;
const maskedToken = `berth_${"•".repeat(24)}`;

/** @param {AbortSignal} signal */
export function agentsView(signal) {
  const body = h("div", "scroll stack narrow", loading());
  const server = new Cell(/** @type {Server | undefined} */ (undefined));
  const revealed = new Cell(false);
  const show = switcher(signal);
  const next = succession(signal);
  const read = () => repeat(next(), pollPause, async (running) => server.set(await call("get_server_status", {}, running)),
    (failure) => show(failure.message, () => fill(body, problem(failure))));

  async function rotate() {
    const warning = "Clients that hold the old token are refused at once, and their streams close. berth mcp-stdio takes up the new one by itself.";
    if (!await ask("Rotate the token?", [h("p", {}, warning)], "Rotate")) return;
    await run("rotate_token", {}).then(() => tell("The old token no longer works."), complain);
    read();
  }

  /** @param {Server} server */
  function sections({ url, token, profile, remote }) {
    const secret = (/** @type {string} */ text) => copyable(text, revealed.value ? text : text.replace(token, maskedToken));
    const settings = { mcpServers: { berth: { type: "http", url: `${url}/mcp`, headers: { Authorization: `Bearer ${token}` } } } };
    return [
      h("section", "card padded", h("h2", {}, "Server"), facts([
        ["MCP", copyable(`${url}/mcp`)],
        ["REST", copyable(`${url}/api/v1`)],
        ["Token", secret(token)],
        ["Remote listener", remote && copyable(remote.address)],
        ["Its fingerprint", remote && copyable(remote.fingerprint)],
      ]), h("footer", {},
        h("span", "muted", `The token gives an agent's rights in the profile ${profile}, never yours.`),
        button(revealed.value ? "Hide token" : "Show token", () => revealed.set(!revealed.value), { "data-key": "reveal" }),
        button("Rotate token", rotate, { icon: "restart", "data-key": "rotate" }))),
      h("section", "card padded", h("h2", {}, "A client that runs a command"),
        h("p", "muted", "Launched in a repository, the bridge starts the server and needs no token."),
        copyable("claude mcp add berth -- berth mcp-stdio"),
        copyable(`{ "mcpServers": { "berth": { "command": "berth", "args": ["mcp-stdio"] } } }`)),
      h("section", "card padded", h("h2", {}, "A client that speaks HTTP"),
        h("p", "muted", "The address and the token stay the same when the server restarts."),
        secret(JSON.stringify(settings, null, 2))),
    ];
  }

  watch(signal, [server, revealed], () => {
    const known = server.value;
    if (known?.token) show([known, revealed.value], () => fill(body, ...sections(known)));
  });
  read();
  return h("div", "view", heading("Agent access"), body);
}
