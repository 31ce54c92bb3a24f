PRAGMA application_id = 1329807698;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
BEGIN TRANSACTION;
CREATE TABLE cues (
    child TEXT NOT NULL, parent TEXT NOT NULL, fresh INTEGER NOT NULL,
    due INTEGER NOT NULL, result TEXT,
    PRIMARY KEY (child, parent)
);
INSERT INTO "cues" VALUES('follower','job',0,1773745200,'{"rows": 3}');
CREATE TABLE durations (
    chord TEXT NOT NULL, up_to REAL NOT NULL, count INTEGER NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (chord, up_to)
) WITHOUT ROWID;
INSERT INTO "durations" VALUES('failing',0.1,1,6.71113879998301854357e-02);
INSERT INTO "durations" VALUES('follower',0.1,2,3.30167299998720409348e-02);
INSERT INTO "durations" VALUES('job',0.1,2,1.35773434999919118126e-01);
INSERT INTO "durations" VALUES('retried',0.1,1,2.55003959996429330203e-02);
CREATE TABLE incidents (
    chord TEXT PRIMARY KEY,
    in_a_row INTEGER NOT NULL, untold INTEGER NOT NULL, run INTEGER NOT NULL,
    is_open INTEGER NOT NULL, alerted REAL, recovered REAL
) WITHOUT ROWID;
INSERT INTO "incidents" VALUES('failing',1,0,1,1,1.773727200277141571e+09,NULL);
CREATE TABLE marks (
    chord TEXT PRIMARY KEY, at INTEGER NOT NULL, wall INTEGER, last_wall INTEGER
) WITHOUT ROWID;
INSERT INTO "marks" VALUES('failing',1773745200,1773745200,1773727200);
INSERT INTO "marks" VALUES('follower',1773745200,1773745200,NULL);
INSERT INTO "marks" VALUES('job',1773745200,1773745200,1773745200);
INSERT INTO "marks" VALUES('paused',1773745200,1773745200,NULL);
INSERT INTO "marks" VALUES('resumed',1773745200,1773745200,NULL);
INSERT INTO "marks" VALUES('retried',1773745200,1773745200,1773745200);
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
INSERT INTO "messages" VALUES(1,'sent','email','a@example.org',1773727200.0,1,'job',2,2,X'7B5965D74804E8A4C1676E57BD54B76300000001',1,NULL,0,NULL,'email a@example.org: Report 6
Smörgås',NULL);
INSERT INTO "messages" VALUES(2,'sent','email','owner@example.org',1.773727200277141571e+09,1,NULL,NULL,NULL,NULL,1,NULL,1,NULL,'email owner@example.org: failing failed, and 1 more, on example
- failing failed
- failing is postponed

== failing failed ==
Cause: ZeroDivisionError: division by zero (/srv/ocarina/chords/failing.py, line 8)
To run it now: ocarina --home /srv/ocarina run failing
Chord: failing (run 1)
Host: example
Time: 2026-03-17 06:00:00+00:00
Last success: never

Last lines of output:
Traceback (most recent call last):
  File "/srv/ocarina/chords/failing.py", line 8, in main
    1 / 0
    ~~^~~
ZeroDivisionError: division by zero

== failing is postponed ==
Failures in a row: 1. It is tried again after an hour, and then after pauses that double up to a day, until it succeeds.
To end that now: ocarina --home /srv/ocarina resume failing',NULL);
INSERT INTO "messages" VALUES(3,'waiting','email','a@example.org',1773745200.0,1,'job',5,5,X'A87F6E12CBDE4CEC8F821AE8C342D48300000001',1,'[email] server 127.0.0.1:25 (security = none) refused a@example.org (450 Try later).',0,NULL,'email a@example.org: Report 11
Smörgås','{"subject": "Report 11", "body": "Sm\u00f6rg\u00e5s"}');
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "meta" VALUES('day',1);
INSERT INTO "meta" VALUES('last_tick',1773745200);
CREATE TABLE notices (
    key TEXT PRIMARY KEY, day INTEGER NOT NULL, told INTEGER NOT NULL DEFAULT 0,
    title TEXT NOT NULL, body TEXT NOT NULL, avoid TEXT
);
INSERT INTO "notices" VALUES('postponed failing 1',1,1,'','',NULL);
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
INSERT INTO "runs" VALUES(1,'failing','schedule','failed_final',1773727200,1773727200,1773727200,1,NULL,'af1fe98e084e.1.67a5634d',1,1773727200.0,0.0,1.7737272000926806927e+09,1.77372720018222332005e+09,67,NULL,NULL,0,NULL,'exception','ZeroDivisionError','ZeroDivisionError: division by zero (/srv/ocarina/chords/failing.py, line 8)',NULL,NULL,NULL,NULL,'Traceback (most recent call last):
  File "/srv/ocarina/chords/failing.py", line 8, in main
    1 / 0
    ~~^~~
ZeroDivisionError: division by zero
','Traceback (most recent call last):
  File "/srv/ocarina/chords/failing.py", line 8, in main
    1 / 0
    ~~^~~
ZeroDivisionError: division by zero
');
INSERT INTO "runs" VALUES(2,'job','schedule','success',1773727200,1773727200,1773727200,1,NULL,'af1fe98e084e.1.67a5634d',1,1773727200.0,0.0,1.77372720018928503992e+09,1.77372720024636721606e+09,45,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"rows": 3}',NULL,'run 1
');
INSERT INTO "runs" VALUES(3,'follower','after','success',1773727200,1773727200,1773727200,1,NULL,'af1fe98e084e.1.67a5634d',1,1.7737272002482011318e+09,0.0,1.77372720025122022633e+09,1.77372720027067542073e+09,16,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,'{"job": {"rows": 3}}',NULL,NULL,'');
INSERT INTO "runs" VALUES(4,'job','schedule','missed',1773738000,1773730800,1773738000,1,NULL,NULL,1,1773745200.0,0.0,NULL,1773745200.0,NULL,NULL,NULL,0,NULL,NULL,NULL,'No tick came when it was due, 3 times in all.',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(5,'job','schedule','success',1773745200,1773741600,1773745200,1,NULL,'2291ef088c2a.1.67a5634d',1,1773745200.0,0.0,1.77374520009390449523e+09,1.77374520021908950806e+09,91,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"rows": 3}',NULL,'run 2
');
INSERT INTO "runs" VALUES(6,'retried','schedule','failed_retry',1773745200,1773745200,1773745200,1,NULL,'2291ef088c2a.1.67a5634d',1,1773745200.0,0.0,1.77374520025418114669e+09,1.77374520028151082991e+09,26,NULL,NULL,0,NULL,'exception','ZeroDivisionError','ZeroDivisionError: division by zero (/srv/ocarina/chords/retried.py, line 8)',NULL,NULL,NULL,NULL,'Traceback (most recent call last):
  File "/srv/ocarina/chords/retried.py", line 8, in main
    1 / 0
    ~~^~~
ZeroDivisionError: division by zero
','Traceback (most recent call last):
  File "/srv/ocarina/chords/retried.py", line 8, in main
    1 / 0
    ~~^~~
ZeroDivisionError: division by zero
');
INSERT INTO "runs" VALUES(7,'follower','after','success',1773745200,1773745200,1773745200,1,NULL,'2291ef088c2a.1.67a5634d',1,1.77374520022104191778e+09,0.0,1.77374520022704887387e+09,1.77374520024812340739e+09,17,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,'{"job": {"rows": 3}}',NULL,NULL,'');
INSERT INTO "runs" VALUES(8,'retried','schedule','waiting',1773745200,1773745200,1773745200,2,6,NULL,1,1.77374520028151082991e+09,1.77374700028151082993e+09,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "standings" VALUES('failing',NULL,NULL,NULL,1,1,1.77373080018222332001e+09,3600.0);
INSERT INTO "standings" VALUES('follower',NULL,NULL,1.77374520022704887387e+09,0,0,NULL,NULL);
INSERT INTO "standings" VALUES('job',NULL,NULL,1.77374520009390449523e+09,0,0,NULL,NULL);
CREATE INDEX runs_of_chord ON runs (chord);
CREATE INDEX runs_by_due ON runs (chord, due);
CREATE INDEX runs_unsuccessful ON runs (outcome) WHERE outcome != 'success';
CREATE INDEX runs_waiting ON runs (tick, chord) WHERE outcome = 'waiting';
CREATE INDEX runs_waiting_of_chord ON runs (chord) WHERE outcome = 'waiting';
CREATE UNIQUE INDEX runs_running ON runs (chord) WHERE outcome = 'running';
CREATE UNIQUE INDEX runs_offered ON runs (chord) WHERE offer IS NOT NULL;
CREATE UNIQUE INDEX runs_by_request ON runs (chord, request_key) WHERE request_key IS NOT NULL;
CREATE INDEX standings_broken ON standings (chord) WHERE fault IS NOT NULL;
CREATE INDEX cues_fresh ON cues (child) WHERE fresh;
CREATE INDEX notices_untold ON notices (day) WHERE NOT told;
CREATE INDEX messages_waiting ON messages (channel, destination) WHERE state = 'waiting';
CREATE INDEX messages_with_fallback ON messages (id) WHERE fallback IS NOT NULL;
CREATE UNIQUE INDEX messages_of_series ON messages (series, fingerprint) WHERE series IS NOT NULL;
CREATE VIEW job_executions AS
SELECT id, chord AS job_id, coalesce(job_name, chord) AS job_name,
       strftime('%Y-%m-%dT%H:%M:%f+00:00', finished, 'unixepoch') AS finished_at,
       duration_ms, outcome, attempt AS attempt_number,
       coalesce(error_type, error_kind) AS error_type, error_message
FROM runs LEFT JOIN standings USING (chord)
WHERE outcome IN ('success', 'failed_retry', 'failed_final');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',8);
INSERT INTO "sqlite_sequence" VALUES('messages',3);
COMMIT;
