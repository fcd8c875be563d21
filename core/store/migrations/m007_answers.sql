-- What a model worked out. `key` is a hash of all the words that it was given.
CREATE TABLE answers (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    kept_at BIGINT NOT NULL
);
CREATE INDEX answers_by_age ON answers (kept_at);
