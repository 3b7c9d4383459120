-- +goose Up

-- repository is a path and not a key: forgetting a repository hides its hosts,
-- whose keyring entries only "hosts remove" can delete.
CREATE TABLE hosts (
    profile         TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    name            TEXT NOT NULL,
    id              TEXT NOT NULL,
    address         TEXT NOT NULL,
    repository      TEXT NOT NULL,
    identity        TEXT NOT NULL,
    known_hosts     TEXT NOT NULL,
    ssh_config      TEXT NOT NULL,
    password_from   TEXT NOT NULL,
    passphrase_from TEXT NOT NULL,
    timeout         INTEGER NOT NULL,
    imported        INTEGER NOT NULL,
    passed          INTEGER NOT NULL DEFAULT 0,
    available       INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (profile, name)
) STRICT, WITHOUT ROWID;
