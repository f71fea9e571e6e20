-- +goose Up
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
CREATE TRIGGER receipts_stay BEFORE UPDATE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END;
CREATE TRIGGER receipts_last BEFORE DELETE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END;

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
    PRIMARY KEY (repo, row_id)
);
CREATE INDEX standings_by_head ON standings (repo, head);

CREATE TABLE repos (
    id   BIGINT PRIMARY KEY,
    repo TEXT NOT NULL
);

CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    event       TEXT NOT NULL,
    payload     TEXT NOT NULL,
    received_at BIGINT NOT NULL
);
