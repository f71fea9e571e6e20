-- +goose Up
CREATE TABLE reviews (
    id        TEXT PRIMARY KEY,
    repo      TEXT NOT NULL,
    row_id    TEXT NOT NULL,
    wave      TEXT NOT NULL,
    branch    TEXT NOT NULL,
    iteration INTEGER NOT NULL,
    inputs    TEXT NOT NULL, -- a digest of all that the verdict depends on; may be empty
    record    TEXT NOT NULL,
    stored_at BIGINT NOT NULL -- Unix nanoseconds
);
CREATE INDEX reviews_by_row ON reviews (repo, row_id, stored_at);
CREATE INDEX reviews_by_wave ON reviews (repo, wave);

-- What people decided and asked for. Entries are only ever added.
CREATE TABLE decisions (
    repo      TEXT NOT NULL,
    row_id    TEXT NOT NULL,
    id        TEXT NOT NULL,
    verb      TEXT NOT NULL,
    decision  TEXT NOT NULL,
    stored_at BIGINT NOT NULL,
    PRIMARY KEY (repo, row_id, id)
);
CREATE INDEX decisions_by_verb ON decisions (repo, verb);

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
