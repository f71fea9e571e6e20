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
