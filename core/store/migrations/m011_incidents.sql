ALTER TABLE jobs ADD COLUMN can_wait INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET can_wait = 1 WHERE kind = 'alert' AND state = 'ready';
CREATE INDEX jobs_in_turn ON jobs (can_wait, id) WHERE state IN ('ready', 'running');

ALTER TABLE slack_storms ADD COLUMN last_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE slack_storms ADD COLUMN report_ts TEXT NOT NULL DEFAULT '';
UPDATE slack_storms SET last_at = began_at;

-- The failing assets of each alert in a watched channel. `storm` is the first alert's permalink.
CREATE TABLE slack_alerts (
    channel TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    asset TEXT NOT NULL,
    name TEXT NOT NULL,
    storm TEXT NOT NULL,
    is_investigated INTEGER NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (channel, thread_ts, asset)
);
CREATE INDEX slack_alerts_by_storm ON slack_alerts (storm, thread_ts);
CREATE INDEX slack_alerts_by_asset ON slack_alerts (channel, asset, is_investigated, seen_at);

-- How each diagnosis that was followed turned out. `recovered_at` is when its origin was seen to.
CREATE TABLE diagnoses (
    key TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    outcome TEXT NOT NULL,
    followed_until BIGINT NOT NULL,
    recovered_at BIGINT
);
CREATE INDEX diagnoses_by_origin ON diagnoses (origin);
