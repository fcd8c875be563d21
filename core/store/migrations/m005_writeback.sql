CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    content TEXT NOT NULL,
    status TEXT NOT NULL,
    state TEXT NOT NULL,
    target TEXT NOT NULL,
    topic TEXT NOT NULL,
    source TEXT NOT NULL,
    made_by_key TEXT NOT NULL,
    changed_by_key TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX proposals_by_state ON proposals (state);
CREATE INDEX proposals_by_target ON proposals (target);
CREATE INDEX proposals_by_topic ON proposals (topic);
CREATE INDEX proposals_by_source ON proposals (source);
CREATE INDEX proposals_by_making ON proposals (made_by_key);
CREATE INDEX proposals_by_change ON proposals (changed_by_key);

CREATE TABLE audit_log (
    number {serial},
    key TEXT NOT NULL UNIQUE,
    at BIGINT NOT NULL,
    proposal TEXT NOT NULL,
    event TEXT NOT NULL,
    person_id TEXT NOT NULL,
    person TEXT NOT NULL,
    what TEXT NOT NULL,
    urn TEXT NOT NULL,
    value_before TEXT NOT NULL,
    value_after TEXT NOT NULL,
    permalink TEXT NOT NULL
);
CREATE INDEX audit_log_by_time ON audit_log (at);
