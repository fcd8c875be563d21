CREATE TABLE jobs (
    id {serial},
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    lane TEXT NOT NULL,
    person TEXT NOT NULL,
    payload TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'ready',
    attempts INTEGER NOT NULL DEFAULT 0,
    worker TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT '',
    due_at BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX jobs_by_state ON jobs (state, due_at);
CREATE INDEX jobs_by_lane ON jobs (lane, state);
CREATE INDEX jobs_by_person ON jobs (person, created_at);

CREATE TABLE slack_cards (
    proposal_id TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    ts TEXT NOT NULL
);
CREATE INDEX slack_cards_by_message ON slack_cards (channel, ts);

CREATE TABLE slack_watches (
    channel TEXT PRIMARY KEY,
    person TEXT NOT NULL
);

CREATE TABLE slack_storms (
    channel TEXT NOT NULL,
    origin TEXT NOT NULL,
    permalink TEXT NOT NULL,
    began_at BIGINT NOT NULL,
    PRIMARY KEY (channel, origin)
);
