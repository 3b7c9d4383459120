-- +goose Up

-- opened and selected rank a profile's tabs, and are 0 for a repository that
-- has none. The selected repository is the one that ranks highest.
CREATE TABLE repositories (
    id                  INTEGER PRIMARY KEY AUTOINCREMENT,
    profile             TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    path                TEXT NOT NULL,
    account_key         TEXT NOT NULL DEFAULT '',
    opened              INTEGER NOT NULL DEFAULT 0,
    selected            INTEGER NOT NULL DEFAULT 0,
    overrides           TEXT NOT NULL DEFAULT '{}',
    auto_commit_push_at INTEGER NOT NULL DEFAULT 0,
    auto_pull_at        INTEGER NOT NULL DEFAULT 0,
    UNIQUE (profile, path)
) STRICT;

CREATE TABLE grants (
    repository_id INTEGER NOT NULL REFERENCES repositories ON DELETE CASCADE,
    name          TEXT NOT NULL,
    PRIMARY KEY (repository_id, name)
) STRICT, WITHOUT ROWID;

-- The folders that agents have cloned, until the operator trusts them.
CREATE TABLE agent_clones (
    path TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;
