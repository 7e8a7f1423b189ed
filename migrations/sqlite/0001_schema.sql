-- Times are milliseconds since 1970. Documents are JSON text in the user's units.

CREATE VIEW clock AS SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER) AS now;

CREATE TABLE studies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL, -- of the definition that created it
    version INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0,
    asks INTEGER NOT NULL DEFAULT 0, -- batches of asks committed
    fit_key INTEGER, -- of the fit that the last of them used
    fitted_revision INTEGER NOT NULL DEFAULT 0, -- up to which a fitting replica has claimed the study
    turn_holder INTEGER, -- the replica that has, or last had, the turn to ask
    turn_until INTEGER NOT NULL DEFAULT 0,
    queued_since INTEGER NOT NULL DEFAULT 0, -- of the replica that has waited longest for the turn
    queued_until INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    deleted_at INTEGER
) STRICT;
CREATE UNIQUE INDEX studies_live ON studies (name) WHERE deleted_at IS NULL;
CREATE INDEX studies_deleted ON studies (name) WHERE deleted_at IS NOT NULL;

CREATE TABLE versions (
    study_id INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    version INTEGER NOT NULL,
    definition TEXT NOT NULL, -- without its candidates, which can be large
    former_outcomes TEXT NOT NULL,
    candidate_count INTEGER,
    candidates TEXT,
    PRIMARY KEY (study_id, version)
) STRICT;

CREATE TABLE trials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study_id INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    number INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    lease_expires_at INTEGER,
    document TEXT NOT NULL,
    UNIQUE (study_id, number)
) STRICT;
CREATE INDEX trials_by_revision ON trials (study_id, revision);

-- Events and replies are written only under their study's lock, so a foreign key would only slow every write.
CREATE TABLE events (
    study_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    trial_id INTEGER,
    document TEXT NOT NULL,
    PRIMARY KEY (study_id, revision)
) STRICT;
CREATE INDEX events_by_trial ON events (trial_id);

CREATE TABLE replies (
    study_id INTEGER NOT NULL, -- 0 for a purge, whose answer outlives its studies
    idempotency_key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (study_id, idempotency_key)
) STRICT;

CREATE TABLE fits (
    study_id INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    slot TEXT NOT NULL,
    version INTEGER NOT NULL,
    fit_key INTEGER NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (study_id, slot)
) STRICT;

-- Rows are never deleted: a service that has ever had a token stays closed.
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    digest TEXT NOT NULL, -- SHA-256 of the secret
    role TEXT NOT NULL,
    studies TEXT, -- the names that it is limited to
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX tokens_live ON tokens (name) WHERE revoked_at IS NULL;
