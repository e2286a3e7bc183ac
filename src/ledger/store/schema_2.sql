-- `paths` and `periods` are JSON.
ALTER TABLE repositories ADD COLUMN code_owners TEXT NOT NULL DEFAULT '';
ALTER TABLE repositories ADD COLUMN paths TEXT;

-- From `suite` on they are null in a row of version 1.
ALTER TABLE runs ADD COLUMN has_failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN has_unread_reports INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN suite TEXT;
ALTER TABLE runs ADD COLUMN workflow INTEGER;
ALTER TABLE runs ADD COLUMN event TEXT;
ALTER TABLE runs ADD COLUMN sha TEXT;
ALTER TABLE runs ADD COLUMN is_of_a_fork INTEGER;
ALTER TABLE runs ADD COLUMN latest_attempt INTEGER;
ALTER TABLE runs ADD COLUMN outcome TEXT;
ALTER TABLE runs ADD COLUMN updated_at INTEGER;
ALTER TABLE runs ADD COLUMN name TEXT;
CREATE INDEX runs_by_time ON runs (repo, time, id);

CREATE TABLE listings (
    repo TEXT PRIMARY KEY COLLATE NOCASE,
    periods TEXT NOT NULL,
    is_finished INTEGER NOT NULL,
    synced_at INTEGER
) WITHOUT ROWID;
