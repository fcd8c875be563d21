CREATE TABLE model_calls (
    day TEXT PRIMARY KEY,
    calls INTEGER NOT NULL
);
