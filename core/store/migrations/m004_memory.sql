CREATE TABLE findings (
    seq {serial},
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    topic TEXT NOT NULL,
    state TEXT NOT NULL,
    valid_from BIGINT,
    valid_to BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX findings_by_topic ON findings (subject, kind, topic, seq);
CREATE INDEX findings_by_subject ON findings (subject, state, seq);
CREATE INDEX findings_by_name ON findings (name);
CREATE INDEX findings_by_state ON findings (state, seq);

-- The assets that a fact names beside its subject.
CREATE TABLE mentions (
    urn TEXT NOT NULL,
    finding TEXT NOT NULL,
    PRIMARY KEY (urn, finding)
);

CREATE TABLE grounds (
    finding TEXT NOT NULL,
    urn TEXT NOT NULL,
    name TEXT NOT NULL,
    digests TEXT NOT NULL,
    PRIMARY KEY (finding, urn)
);
CREATE INDEX grounds_by_urn ON grounds (urn);

-- What each digest was computed from, stored once however many findings rest on it.
CREATE TABLE facet_states (
    digest TEXT PRIMARY KEY,
    state TEXT NOT NULL
);

-- Each report that showed a finding, whether investigated or from memory.
CREATE TABLE sightings (
    report TEXT PRIMARY KEY,
    finding TEXT NOT NULL,
    subject TEXT NOT NULL,
    episode TEXT NOT NULL,
    thread TEXT NOT NULL,
    permalink TEXT NOT NULL,
    from_memory INTEGER NOT NULL,
    began_at BIGINT NOT NULL,
    as_of BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE INDEX sightings_by_subject ON sightings (subject, seen_at);
CREATE INDEX sightings_by_finding ON sightings (finding);

CREATE TABLE decisions (
    seq {serial},
    key TEXT NOT NULL UNIQUE,
    operation TEXT NOT NULL,
    finding TEXT NOT NULL,
    previous TEXT NOT NULL,
    actor TEXT NOT NULL,
    reason TEXT NOT NULL,
    decided_at BIGINT NOT NULL
);
CREATE INDEX decisions_by_finding ON decisions (finding);

CREATE TABLE source_trust (
    source TEXT PRIMARY KEY,
    score DOUBLE PRECISION NOT NULL,
    changed_at BIGINT NOT NULL
);

CREATE TABLE votes (
    finding TEXT NOT NULL,
    person TEXT NOT NULL,
    name TEXT NOT NULL,
    subject TEXT NOT NULL,
    episode TEXT NOT NULL,
    is_right INTEGER NOT NULL,
    voted_at BIGINT NOT NULL,
    PRIMARY KEY (finding, person)
);
CREATE INDEX votes_by_subject ON votes (subject, episode);
