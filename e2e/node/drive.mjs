// What both official clients do to berth. A script's arguments are a workspace
// and either "http URL" (with the token in BERTH_TOKEN) or "stdio PROGRAM".
// It prints what it saw as JSON, for the Go test to judge.

const [workspaceId = "", door, address = ""] = process.argv.slice(2);

/** The arguments of an HTTP transport, unless the door is stdio. */
export const http = door === "http" && {
  url: new URL(address),
  options: { requestInit: { headers: { Authorization: `Bearer ${process.env.BERTH_TOKEN}` } } },
};

/** The arguments of a stdio transport. */
export const stdio = {
  command: address,
  args: ["mcp-stdio"],
  env: /** @type {Record<string, string>} */ (process.env),
};

/**
 * @typedef {object} Session
 * @property {string | undefined} revision
 * @property {() => Promise<{tools: {name: string}[]}>} list
 * @property {(call: {name: string, arguments: Record<string, unknown>}, options?: {onprogress: (update: {message?: string}) => void}) => Promise<unknown>} call
 */

/** @param {Session} session */
export async function drive({ revision, list, call }) {
  const tools = (await list()).tools.map((tool) => tool.name);
  /** @type {(string | undefined)[]} */
  const progress = [];
  const started = await call(
    { name: "start_workspace", arguments: { workspaceId } },
    { onprogress: (update) => progress.push(update.message) },
  );
  const listed = await call({ name: "list_workspaces", arguments: {} });
  const refused = await call({ name: "restart_application", arguments: { workspaceId, application: "missing" } });
  console.log(JSON.stringify({ revision, tools, progress, started, listed, refused }));
}
