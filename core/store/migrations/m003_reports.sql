CREATE TABLE reports (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    thread TEXT NOT NULL,
    permalink TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX reports_by_age ON reports (created_at);

CREATE TABLE trails (
    upstream TEXT NOT NULL,
    downstream TEXT NOT NULL,
    weight DOUBLE PRECISION NOT NULL,
    laid_at BIGINT NOT NULL,
    PRIMARY KEY (upstream, downstream)
);
CREATE INDEX trails_by_age ON trails (laid_at);
