"""The ledger's format. docs/storage.md describes it.

A released step is never edited: a change is a new step, which brings every older ledger along.
"""

APPLICATION_ID = 0x4F434152  # "OCAR"

_VERSION_1 = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE marks (
    chord TEXT PRIMARY KEY, at INTEGER NOT NULL, wall INTEGER, last_wall INTEGER
) WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chord TEXT NOT NULL,
    origin TEXT NOT NULL,
    outcome TEXT NOT NULL,
    due INTEGER NOT NULL,
    first_due INTEGER NOT NULL,
    wall INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    series INTEGER,
    tick TEXT,
    day INTEGER NOT NULL,
    queued REAL NOT NULL,
    not_before REAL NOT NULL,
    started REAL,
    finished REAL,
    duration_ms INTEGER,
    worker TEXT,
    offer TEXT,
    stop_requested INTEGER NOT NULL DEFAULT 0,
    request_key TEXT,
    error_kind TEXT,
    error_type TEXT,
    error_message TEXT,
    webhook TEXT,
    input TEXT,
    upstream TEXT,
    result TEXT,
    traceback TEXT,
    output TEXT
);
CREATE INDEX runs_of_chord ON runs (chord);
CREATE INDEX runs_by_due ON runs (chord, due);
CREATE INDEX runs_unsuccessful ON runs (outcome) WHERE outcome != 'success';
CREATE INDEX runs_waiting ON runs (tick, chord) WHERE outcome = 'waiting';
CREATE INDEX runs_waiting_of_chord ON runs (chord) WHERE outcome = 'waiting';
CREATE UNIQUE INDEX runs_running ON runs (chord) WHERE outcome = 'running';
CREATE UNIQUE INDEX runs_offered ON runs (chord) WHERE offer IS NOT NULL;
CREATE UNIQUE INDEX runs_by_request ON runs (chord, request_key) WHERE request_key IS NOT NULL;

CREATE TABLE standings (
    chord TEXT PRIMARY KEY,
    job_name TEXT,
    fault TEXT,
    last_success REAL,
    failures INTEGER NOT NULL DEFAULT 0,
    failures_in_a_row INTEGER NOT NULL DEFAULT 0,
    postponed_until REAL,
    postponed_for REAL
) WITHOUT ROWID;
CREATE INDEX standings_broken ON standings (chord) WHERE fault IS NOT NULL;

CREATE TABLE durations (
    chord TEXT NOT NULL, up_to REAL NOT NULL, count INTEGER NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (chord, up_to)
) WITHOUT ROWID;

CREATE TABLE cues (
    child TEXT NOT NULL, parent TEXT NOT NULL, fresh INTEGER NOT NULL,
    due INTEGER NOT NULL, result TEXT,
    PRIMARY KEY (child, parent)
);
CREATE INDEX cues_fresh ON cues (child) WHERE fresh;

CREATE TABLE incidents (
    chord TEXT PRIMARY KEY,
    in_a_row INTEGER NOT NULL, untold INTEGER NOT NULL, run INTEGER NOT NULL,
    is_open INTEGER NOT NULL, alerted REAL, recovered REAL
) WITHOUT ROWID;

CREATE TABLE notices (
    key TEXT PRIMARY KEY, day INTEGER NOT NULL, told INTEGER NOT NULL DEFAULT 0,
    title TEXT NOT NULL, body TEXT NOT NULL, avoid TEXT
);
CREATE INDEX notices_untold ON notices (day) WHERE NOT told;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL DEFAULT 'waiting',
    channel TEXT NOT NULL,
    destination TEXT NOT NULL,
    created REAL NOT NULL,
    day INTEGER NOT NULL,
    chord TEXT,
    run INTEGER,
    series INTEGER,
    fingerprint BLOB,
    tries INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    is_alert INTEGER NOT NULL DEFAULT 0,
    fallback TEXT,
    summary TEXT NOT NULL,
    payload TEXT
);
CREATE INDEX messages_waiting ON messages (channel, destination) WHERE state = 'waiting';
CREATE INDEX messages_with_fallback ON messages (id) WHERE fallback IS NOT NULL;
CREATE UNIQUE INDEX messages_of_series ON messages (series, fingerprint) WHERE series IS NOT NULL;

CREATE VIEW job_executions AS
SELECT id, chord AS job_id, coalesce(job_name, chord) AS job_name,
       strftime('%Y-%m-%dT%H:%M:%f+00:00', finished, 'unixepoch') AS finished_at,
       duration_ms, outcome, attempt AS attempt_number,
       coalesce(error_type, error_kind) AS error_type, error_message
FROM runs LEFT JOIN standings USING (chord)
WHERE outcome IN ('success', 'failed_retry', 'failed_final')
"""

STEPS = (_VERSION_1,)
"""Statements, parted by semicolons. The format version is how many steps a ledger has had."""
