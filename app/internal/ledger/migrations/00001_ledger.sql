-- +goose Up
-- This runs on SQLite and on PostgreSQL. Times are milliseconds by the database's clock.

-- Every step, as a hash chain for each repository. The entry is what is hashed; the columns beside it
-- only find it.
CREATE TABLE receipts (
    repo   TEXT NOT NULL,
    seq    BIGINT NOT NULL,
    row_id TEXT NOT NULL,
    id     TEXT NOT NULL,
    verb   TEXT NOT NULL,
    entry  TEXT NOT NULL,
    hash   TEXT NOT NULL,
    PRIMARY KEY (repo, seq),
    UNIQUE (repo, row_id, id)
);
CREATE INDEX receipts_by_verb ON receipts (repo, verb);

-- Where each chain ends, so that the loss of its last receipts shows.
CREATE TABLE chains (
    repo TEXT PRIMARY KEY,
    seq  BIGINT NOT NULL,
    hash TEXT NOT NULL
);

-- Records, under the digests that their receipts hold.
CREATE TABLE records (
    digest TEXT PRIMARY KEY,
    repo   TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX records_by_repo ON records (repo);

-- What GitHub shows of each row and pull request.
CREATE TABLE standings (
    repo     TEXT NOT NULL,
    row_id   TEXT NOT NULL,
    head     TEXT NOT NULL, -- empty once it is no longer live
    standing TEXT NOT NULL,
    version  BIGINT NOT NULL,
    PRIMARY KEY (repo, row_id)
);
CREATE INDEX standings_by_head ON standings (repo, head);

CREATE TABLE repos (
    id   BIGINT PRIMARY KEY,
    repo TEXT NOT NULL
);

-- The deliveries that were taken. Their jobs hold all that is needed of them.
CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);

CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at   BIGINT NOT NULL
);

-- The workers that are taken to be alive.
CREATE TABLE workers (
    id      TEXT PRIMARY KEY,
    expires BIGINT NOT NULL,
    idle    BIGINT NOT NULL DEFAULT 0 -- reviews that it could start now
);

CREATE TABLE lanes (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL DEFAULT '', -- a worker
    reviewing  TEXT NOT NULL DEFAULT '', -- the commit that it is at
    superseded BOOLEAN NOT NULL DEFAULT FALSE,
    advice_due BOOLEAN NOT NULL DEFAULT FALSE,
    pushed_at  BIGINT NOT NULL DEFAULT 0,
    quiet_at   BIGINT NOT NULL DEFAULT 0 -- it is shut until then
);
CREATE INDEX lanes_by_holder ON lanes (holder);

-- Work that one job does for any number of requests.
CREATE TABLE wants (
    name  TEXT PRIMARY KEY,
    lane  TEXT NOT NULL,
    job   BIGINT NOT NULL,
    args  TEXT NOT NULL,
    fresh BOOLEAN NOT NULL DEFAULT TRUE -- asked for since the lane was last taken
);
CREATE INDEX wants_by_lane ON wants (lane);
CREATE INDEX wants_by_job ON wants (job);

-- What only the pages need: running reviews, and forecasts.
CREATE TABLE glimpses (
    repo  TEXT NOT NULL,
    kind  TEXT NOT NULL,
    name  TEXT NOT NULL,
    at    BIGINT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (repo, kind, name)
);
