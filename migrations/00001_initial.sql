-- +goose Up
-- Times are Unix milliseconds.

CREATE TABLE profiles (
    name     TEXT PRIMARY KEY,
    settings TEXT NOT NULL DEFAULT '{}'
) STRICT, WITHOUT ROWID;
INSERT INTO profiles (name) VALUES ('default');

CREATE TABLE machine (
    id             INTEGER PRIMARY KEY CHECK (id = 1),
    active_profile TEXT NOT NULL REFERENCES profiles,
    server_port    INTEGER NOT NULL DEFAULT 0,
    server_token   TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO machine (id, active_profile) VALUES (1, 'default');

CREATE TABLE trust (
    path       TEXT PRIMARY KEY,
    trusted_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE workspaces (
    id           TEXT PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    path         TEXT NOT NULL,
    display_name TEXT NOT NULL,
    branch_label TEXT NOT NULL,
    audit_key    TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A row outlives its manifest entry, with a NULL position, so that the
-- generation of a name never repeats.
CREATE TABLE applications (
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name         TEXT NOT NULL,
    position     INTEGER,
    generation   INTEGER NOT NULL,
    fingerprint  TEXT NOT NULL,
    status       TEXT NOT NULL,
    PRIMARY KEY (workspace_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE port_allocations (
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    application  TEXT NOT NULL,
    slot         TEXT NOT NULL,
    port         INTEGER NOT NULL UNIQUE,
    PRIMARY KEY (workspace_id, application, slot)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    id           INTEGER PRIMARY KEY,
    time         INTEGER NOT NULL,
    workspace_id TEXT NOT NULL,
    application  TEXT NOT NULL,
    kind         TEXT NOT NULL,
    source       TEXT NOT NULL,
    action       TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    details      TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_workspace ON events (workspace_id);
