// The current official client, on the newest revision that it and berth share.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { drive, http, stdio } from "./drive.mjs";

const client = new Client({ name: "berth-e2e", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(http ? new StreamableHTTPClientTransport(http.url, http.options) : new StdioClientTransport(stdio));
try {
  await drive({
    revision: client.getNegotiatedProtocolVersion(),
    list: () => client.listTools(),
    call: (call, options) => client.callTool(call, options),
  });
} finally {
  await client.close();
}
