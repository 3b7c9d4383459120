-- +goose Up

-- An imported account is not confirmed, and is not used until it is. checked is
-- a short digest of the token that was last seen to be the user's.
CREATE TABLE accounts (
    profile    TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    endpoint   TEXT NOT NULL,
    user_id    INTEGER NOT NULL,
    login      TEXT NOT NULL,
    name       TEXT NOT NULL,
    token_from TEXT NOT NULL,
    confirmed  INTEGER NOT NULL,
    checked    TEXT NOT NULL,
    PRIMARY KEY (profile, endpoint, user_id)
) STRICT, WITHOUT ROWID;

-- definition is JSON, and is checked again whenever it is used.
CREATE TABLE functions (
    profile    TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    name       TEXT NOT NULL,
    definition TEXT NOT NULL,
    PRIMARY KEY (profile, name)
) STRICT;

-- proposal is JSON: the request as it will be sent, and what it is bound to.
CREATE TABLE reviews (
    id         TEXT PRIMARY KEY,
    profile    TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
    state      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    proposal   TEXT NOT NULL,
    outcome    TEXT NOT NULL DEFAULT '{}'
) STRICT;
CREATE INDEX reviews_by_state ON reviews (profile, state);
