-- Set by the sweep on a state that no ground names. The next sweep deletes it.
ALTER TABLE facet_states ADD COLUMN is_spare INTEGER NOT NULL DEFAULT 0;
