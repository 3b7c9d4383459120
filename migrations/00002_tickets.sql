-- +goose Up

-- Where the running server is reached from other machines. Empty when it is not.
ALTER TABLE machine ADD COLUMN public_url TEXT NOT NULL DEFAULT '';
ALTER TABLE machine ADD COLUMN apps_host TEXT NOT NULL DEFAULT '';

-- The host label of each HTTP port. A row outlives its manifest entry, so that
-- no app inherits the cookies and storage of another.
CREATE TABLE host_labels (
    workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    application  TEXT NOT NULL,
    slot         TEXT NOT NULL,
    label        TEXT NOT NULL,
    PRIMARY KEY (workspace_id, application, slot),
    UNIQUE (workspace_id, label)
) STRICT, WITHOUT ROWID;

-- Redeeming a ticket turns its row into a session, with a new hash and expiry.
CREATE TABLE tickets (
    id           TEXT PRIMARY KEY,
    hash         BLOB NOT NULL UNIQUE,
    kind         TEXT NOT NULL,
    workspace_id TEXT REFERENCES workspaces ON DELETE CASCADE,
    application  TEXT NOT NULL,
    slot         TEXT NOT NULL,
    site         TEXT NOT NULL,
    issuer       TEXT NOT NULL,
    issued_at    INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    redeemed     INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
