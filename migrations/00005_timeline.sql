-- +goose Up

-- The table is made again for AUTOINCREMENT: an id is a cursor, and must not
-- come back when the newest rows go with their workspace.
ALTER TABLE events RENAME TO first_events;
CREATE TABLE events (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    time         INTEGER NOT NULL,
    workspace_id TEXT NOT NULL,
    application  TEXT NOT NULL,
    kind         TEXT NOT NULL,
    source       TEXT NOT NULL,
    action       TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    details      TEXT NOT NULL,
    category     TEXT NOT NULL DEFAULT '',
    lane         TEXT NOT NULL DEFAULT '',
    serial       INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO events SELECT *, '', '', 0 FROM first_events;
DROP TABLE first_events;
CREATE INDEX events_by_workspace ON events (workspace_id);

-- An event displaces only those of its own lane, which serial counts.
CREATE INDEX events_by_lane ON events (workspace_id, lane, serial);
