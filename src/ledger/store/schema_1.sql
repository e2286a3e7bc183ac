-- Times are seconds since the epoch. `results` and `files` are JSON.
CREATE TABLE repositories (
    repo TEXT PRIMARY KEY COLLATE NOCASE,
    default_branch TEXT,
    flaky_list TEXT NOT NULL,
    keep_days INTEGER
) WITHOUT ROWID;

CREATE TABLE runs (
    repo TEXT COLLATE NOCASE,
    id INTEGER,
    attempt INTEGER NOT NULL,
    branch TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (repo, id)
) WITHOUT ROWID;

CREATE TABLE executions (
    repo TEXT COLLATE NOCASE,
    workflow TEXT,
    job TEXT,
    run_id INTEGER,
    sha TEXT,
    attempt INTEGER,
    job_id INTEGER,
    branch TEXT NOT NULL,
    is_push INTEGER NOT NULL,
    time INTEGER NOT NULL,
    results TEXT,
    PRIMARY KEY (repo, workflow, job, run_id, sha, attempt, job_id)
) WITHOUT ROWID;

CREATE TABLE changes (
    repo TEXT COLLATE NOCASE,
    from_sha TEXT,
    to_sha TEXT,
    files TEXT,
    PRIMARY KEY (repo, from_sha, to_sha)
) WITHOUT ROWID;
