CREATE TABLE threads (
    thread TEXT PRIMARY KEY,
    context TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX threads_by_age ON threads (updated_at);

CREATE TABLE unanswered (
    key TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    asker TEXT NOT NULL,
    permalink TEXT NOT NULL,
    asked_at BIGINT NOT NULL
);
CREATE INDEX unanswered_by_asker ON unanswered (asker, asked_at);
