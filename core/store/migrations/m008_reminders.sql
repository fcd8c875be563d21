-- What the bot looks at again and again. `state` is JSON that belongs to the kind.
CREATE TABLE reminders (
    id {serial},
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    audience TEXT NOT NULL,
    state TEXT NOT NULL,
    looks INTEGER NOT NULL DEFAULT 0,
    due_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX reminders_by_due ON reminders (due_at);
CREATE INDEX reminders_by_audience ON reminders (audience);
