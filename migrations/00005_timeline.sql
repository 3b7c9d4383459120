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
    lane         TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO events SELECT *, '', '' FROM first_events;
DROP TABLE first_events;

-- An event displaces only those of its own lane.
CREATE INDEX events_by_lane ON events (workspace_id, lane);
