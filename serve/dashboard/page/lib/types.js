// The shapes of what the commands return. Only the type checker reads this file.

/**
 * @typedef {{code: string, message: string, hint?: string, details?: unknown}} Fault
 * @typedef {{variable: string, defaultPort: number, allocatedPort: number, protocol: string, url: string}} Port
 * @typedef {{
 *   name: string, kind: string, state: string, pid: number | null, generation: number, restarts: number,
 *   error: string, database: boolean, allocatedPorts: Port[], startedAt?: string,
 * }} App
 * @typedef {{
 *   id: string, name: string, repositoryPath: string, worktreePath: string, branch: string, commit: string,
 *   state: string, lastError: string, applications: App[], warnings?: {message: string}[],
 * }} Workspace
 * @typedef {{application?: string, message: string, hint?: string, lastLines?: string[]}} Finding
 * @typedef {{at: number, codes: string}} Style
 * @typedef {{application: string, stream: string, time: string, text: string, styles?: Style[]}} Line
 * @typedef {{application: string, key: string, title: string, unit: string, points: {timestamp: string, value: number}[]}} Series
 * @typedef {{summary: {label: string, value: string, hint: string}[], series: Series[], problems: Finding[], truncated: boolean}} Report
 * @typedef {{
 *   id: number, time: string, workspaceId: string, workspace?: string, application: string, kind: string,
 *   source: string, action: string, outcome: string, details: Record<string, unknown>,
 * }} TimelineEvent
 * @typedef {{
 *   columns: string[], types: string[], rows: (string | null)[][], truncated: boolean, redacted?: boolean, milliseconds: number,
 * }} Rows
 * @typedef {{url: string, token: string, profile: string, release: string, remote?: {address: string, fingerprint: string}}} Server
 * @typedef {{id: string, state: string, response: {status: number, body: unknown} | null, error?: string}} Outcome
 * @typedef {Outcome & {
 *   function: string, operationId: string, risk: string, beyondRepository: boolean, login: string, createdAt: string, expiresAt: string,
 *   binding: {remoteFullName: string}, request?: {method: string, url: string, headers: Record<string, string>, body?: string},
 * }} Review
 */

/**
 * @typedef {{
 *   list_workspaces: Workspace[],
 *   get_workspace_diagnostics: {problems: Finding[]},
 *   get_workspace_console: {lines: Line[], cursor: string, truncated: boolean},
 *   get_application_metrics: Report,
 *   list_events: {events: TimelineEvent[], cursor: number, truncated: boolean},
 *   database_list: {database: string, databases: string[]},
 *   database_tables: {tables: string[], identifiers: string[]},
 *   database_query: Rows,
 *   get_server_status: Server,
 *   start_workspace: Workspace,
 *   stop_workspace: Workspace,
 *   restart_application: Workspace,
 *   trust_repository: unknown,
 *   rotate_token: unknown,
 *   issue_ticket: {localUrl: string},
 *   desktop_viewer_ticket: {localUrl: string},
 *   list_reviews: Review[],
 *   show_review: Review,
 *   approve_review: Outcome,
 *   reject_review: Outcome,
 * }} Results
 * @typedef {{list_workspaces: Workspace & {removed?: boolean}, list_events: TimelineEvent}} Items
 */

export {};
