-- Who may be shown a row: '' for everyone, or else the id of a private room or of one person.
ALTER TABLE findings ADD COLUMN audience TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN audience TEXT NOT NULL DEFAULT '';
ALTER TABLE sightings ADD COLUMN audience TEXT NOT NULL DEFAULT '';
ALTER TABLE votes ADD COLUMN audience TEXT NOT NULL DEFAULT '';
ALTER TABLE proposals ADD COLUMN audience TEXT NOT NULL DEFAULT '';

ALTER TABLE findings ADD COLUMN author TEXT NOT NULL DEFAULT '';
CREATE INDEX findings_by_author ON findings (author, seq);

-- The channels of older rows, until Slack has said whether they are public.
CREATE TABLE unknown_rooms (
    room TEXT PRIMARY KEY
);

-- The daily round asks Slack, so let today's run again.
DELETE FROM jobs WHERE kind = 'sweep' AND state = 'done';

-- Their keys hold no audience.
DELETE FROM answers;
