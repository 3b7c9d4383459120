// The first generation of the official client, which opens with a handshake.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { drive, http, stdio } from "./drive.mjs";

/** @type {import("@modelcontextprotocol/sdk/shared/transport.js").Transport} */
const transport = http ? new StreamableHTTPClientTransport(http.url, http.options) : new StdioClientTransport(stdio);

// This client tells only its transport which revision was agreed.
let revision;
const setProtocolVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (agreed) => {
  revision = agreed;
  setProtocolVersion?.(agreed);
};

const client = new Client({ name: "berth-e2e", version: "1" });
await client.connect(transport);
try {
  await drive({
    revision,
    list: () => client.listTools(),
    call: (call, options) => client.callTool(call, undefined, options),
  });
} finally {
  await client.close();
}
