-- +goose Up

-- A workspace's newest events are found without sorting all of its lanes.
CREATE INDEX events_by_workspace ON events (workspace_id);
