-- Times are milliseconds since 1970 in UTC. A column marked JSON holds JSON text.

-- Copies of plans, with the files that they read. Sessions of an unchanged plan share one.
CREATE TABLE snapshots (
    id      INTEGER PRIMARY KEY,
    digest  TEXT NOT NULL UNIQUE,
    content TEXT NOT NULL                 -- JSON
) STRICT;

CREATE TABLE sessions (
    id               INTEGER PRIMARY KEY, -- local to this store
    uid              TEXT NOT NULL UNIQUE,
    kind             TEXT NOT NULL,       -- run, manual, replay, search, mutate
    plan             TEXT NOT NULL,
    charter          TEXT,
    areas            TEXT NOT NULL,       -- JSON
    build            TEXT NOT NULL,       -- the uid, where the session is its own build
    seed             TEXT NOT NULL,
    tester           TEXT NOT NULL,
    tool_version     TEXT NOT NULL,
    unicode_version  TEXT NOT NULL,
    started          INTEGER NOT NULL,
    updated          INTEGER NOT NULL,    -- grows with every change, so it orders copies of a session
    ending           TEXT,                -- null while it can be resumed
    setup_ms         INTEGER NOT NULL DEFAULT 0,
    testing_ms       INTEGER NOT NULL DEFAULT 0,
    investigating_ms INTEGER NOT NULL DEFAULT 0,
    imported         INTEGER NOT NULL DEFAULT 0,
    trusted          INTEGER NOT NULL DEFAULT 1, -- whether its target may be run without asking
    voided           TEXT,                -- the reason; it follows from `rulings`
    last_draw        INTEGER,             -- running maximum of `draw` in its judged random cases
    snapshot         INTEGER NOT NULL REFERENCES snapshots,
    job              TEXT NOT NULL        -- JSON: all else that decides which cases it deals
) STRICT;
CREATE INDEX sessions_by_plan ON sessions (plan, started);

-- Evidence scopes: a partition definition on a build.
CREATE TABLE pools (
    id         INTEGER PRIMARY KEY,
    plan       TEXT NOT NULL,
    name       TEXT NOT NULL,              -- FIELD.PARTITION
    definition TEXT NOT NULL,
    build      TEXT NOT NULL,
    deck       TEXT,                       -- the population of a countable partition
    samples    INTEGER NOT NULL DEFAULT 0, -- running total of its judged rows in `draws`
    statics    INTEGER NOT NULL DEFAULT 0, -- the same for its static values
    UNIQUE (plan, name, definition, build)
) STRICT;

CREATE TABLE session_pools (
    session INTEGER NOT NULL REFERENCES sessions,
    pool    INTEGER NOT NULL REFERENCES pools,
    PRIMARY KEY (session, pool)
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_pool ON session_pools (pool);

CREATE TABLE cases (
    id       INTEGER PRIMARY KEY,         -- sessions.id * 2^32 + its index in the session
    origin   TEXT NOT NULL,
    source   TEXT,                        -- the first origin of a replayed case
    focus    TEXT,                        -- FIELD.PARTITION
    pool     INTEGER,
    draw     INTEGER,                     -- its place among the cases of its focus and origin
    sample   INTEGER,                     -- equal for random cases that are one sample, and for equal static values
    seed     TEXT,                        -- of a typed value that came from the generator
    fields   TEXT NOT NULL,               -- JSON
    steps    TEXT,                        -- JSON
    cells    TEXT,                        -- JSON: the partitions of a combination
    expected TEXT NOT NULL,
    refusal  TEXT,                        -- JSON
    observed TEXT,                        -- null, with the verdict, until it is judged
    verdict  TEXT,
    symptom  TEXT,
    code     INTEGER,
    message  TEXT,
    output   TEXT,                        -- JSON
    step     INTEGER,
    finding  INTEGER,
    at       INTEGER NOT NULL
) STRICT;
CREATE INDEX cases_that_did_not_pass ON cases (verdict) WHERE verdict <> 'pass';

-- Running totals of `cases`. A `pool` or `finding` of 0 means none.
CREATE TABLE tallies (
    session INTEGER NOT NULL,
    pool    INTEGER NOT NULL,
    origin  TEXT NOT NULL,
    verdict TEXT NOT NULL,
    finding INTEGER NOT NULL,
    cases   INTEGER NOT NULL,
    PRIMARY KEY (session, pool, origin, verdict, finding)
) STRICT, WITHOUT ROWID;
CREATE INDEX tallies_by_pool ON tallies (pool);
CREATE INDEX tallies_by_finding ON tallies (finding) WHERE finding > 0;

-- The distinct random samples of each `pools` row, from sessions that are not voided. Its distinct
-- static values are stored under its negated id.
CREATE TABLE draws (
    pool   INTEGER NOT NULL,
    sample INTEGER NOT NULL,
    owed   INTEGER,                       -- null once judged, else the id of a skipped or blocked case
    PRIMARY KEY (pool, sample)
) STRICT, WITHOUT ROWID;
CREATE INDEX owed_draws ON draws (pool, owed) WHERE owed IS NOT NULL;

CREATE TABLE findings (
    id        INTEGER PRIMARY KEY,
    uid       TEXT NOT NULL UNIQUE,
    plan      TEXT NOT NULL,
    status    TEXT NOT NULL,              -- it follows from `sightings` and `decisions`, as do the next two
    ticket    TEXT,
    changed   INTEGER NOT NULL,           -- when the status was last set
    opened    INTEGER NOT NULL,
    described INTEGER NOT NULL,           -- when `fault` was last written
    fault     TEXT NOT NULL               -- JSON: the smallest input, how it fails, and why
) STRICT;
CREATE INDEX findings_by_plan ON findings (plan);

-- The occurrences of findings in sessions.
CREATE TABLE sightings (
    session INTEGER NOT NULL REFERENCES sessions,
    finding INTEGER NOT NULL REFERENCES findings,
    news    TEXT NOT NULL,                -- new, returned, still-failing, fixed
    status  TEXT,                         -- the status that the session gave it, if any
    at      INTEGER NOT NULL,
    PRIMARY KEY (session, finding)
) STRICT, WITHOUT ROWID;
CREATE INDEX sightings_by_finding ON sightings (finding);

-- The statuses that users have set on a finding.
CREATE TABLE decisions (
    finding INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
    at      INTEGER NOT NULL,
    author  TEXT NOT NULL,
    status  TEXT NOT NULL,                -- open, flaky, known, fixed, not-a-bug
    ticket  TEXT,
    reason  TEXT,
    PRIMARY KEY (finding, at, author, status)
) STRICT, WITHOUT ROWID;

-- The review and void events of sessions.
CREATE TABLE rulings (
    session INTEGER NOT NULL REFERENCES sessions,
    at      INTEGER NOT NULL,
    author  TEXT NOT NULL,
    act     TEXT NOT NULL,                -- reviewed, unreviewed, voided, restored
    reason  TEXT,
    PRIMARY KEY (session, at, author, act)
) STRICT, WITHOUT ROWID;

-- Work that a lead has queued for testers.
CREATE TABLE charters (
    uid     TEXT PRIMARY KEY,
    text    TEXT NOT NULL,
    plan    TEXT,
    tester  TEXT,                         -- whom it is meant for, or who took it
    author  TEXT NOT NULL,
    stage   TEXT NOT NULL,                -- queued, taken, dropped
    session TEXT,                         -- the uid of the session that took it up
    queued  INTEGER NOT NULL,
    changed INTEGER NOT NULL
) STRICT;

-- Session attributes, such as the fraction that a sweep covered.
CREATE TABLE conclusions (
    session INTEGER NOT NULL REFERENCES sessions,
    name    TEXT NOT NULL,
    content TEXT NOT NULL,                -- JSON
    PRIMARY KEY (session, name)
) STRICT;

CREATE TABLE notes (
    uid         TEXT PRIMARY KEY,
    session     INTEGER NOT NULL REFERENCES sessions,
    case_number INTEGER,
    kind        TEXT NOT NULL,            -- note, bug, question, idea, debrief, comment
    text        TEXT NOT NULL,
    attachments TEXT NOT NULL,            -- JSON: paths
    author      TEXT NOT NULL,
    written     INTEGER NOT NULL,
    changed     INTEGER NOT NULL
) STRICT;
CREATE INDEX notes_by_session ON notes (session, written);
