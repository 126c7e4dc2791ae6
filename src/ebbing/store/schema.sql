-- Format 1. Times are microseconds since 1970, in UTC. Public ids are 32 hex digits; `row` and
-- `seq` are local to one file. Rows are appended, and only `forget` deletes any.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;

-- One operation's rows, written in one transaction. It holds no text.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    device TEXT NOT NULL,
    clock INTEGER NOT NULL,  -- hybrid: the wall clock, but always past every clock seen before
    user TEXT NOT NULL,
    actor TEXT NOT NULL,
    branch TEXT NOT NULL DEFAULT 'main',  -- or the id of the change that began its branch
    operation TEXT NOT NULL
) STRICT;
CREATE INDEX changes_by_clock ON changes (clock);

CREATE TABLE records (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    change INTEGER NOT NULL,
    kind TEXT NOT NULL,
    user TEXT NOT NULL,
    project TEXT,  -- null: global
    agent TEXT,
    role TEXT,
    speaker TEXT,
    conversation TEXT,
    position INTEGER,  -- order of arrival within the conversation or, without one, the change
    source TEXT,
    trust TEXT NOT NULL,
    author TEXT,  -- the teammate who shared it; null: the user's own
    at INTEGER NOT NULL,
    at_offset INTEGER NOT NULL,  -- seconds east of UTC
    written INTEGER NOT NULL,
    valence REAL,
    name TEXT,
    category TEXT,
    tags TEXT NOT NULL,  -- a JSON array
    meta TEXT NOT NULL,  -- a JSON object
    wording INTEGER,  -- of a note: a digest of its terms, by which its repeats are found
    title TEXT,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX records_by_time ON records (user, at);
CREATE INDEX records_by_conversation ON records (user, conversation, position)
    WHERE conversation IS NOT NULL;
CREATE INDEX records_by_name ON records (user, kind, name) WHERE kind != 'turn';
CREATE INDEX records_by_file ON records (user, source) WHERE kind = 'document';
CREATE INDEX records_by_wording ON records (wording) WHERE wording IS NOT NULL;
CREATE INDEX records_by_revision ON records (meta ->> 'revision_of')
    WHERE meta ->> 'revision_of' IS NOT NULL;
CREATE INDEX records_by_change ON records (change);

-- Links and marks take any id: a record's, a project's or a change's. Their types are open.
CREATE TABLE links (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER NOT NULL,
    type TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    weight REAL NOT NULL DEFAULT 1,
    start INTEGER,  -- the span of the target that is meant; null: all of it
    stop INTEGER,
    source_start INTEGER,  -- and that of the source
    source_stop INTEGER
) STRICT;
CREATE INDEX links_by_change ON links (change);
CREATE INDEX links_by_source ON links (source, type);
CREATE INDEX links_by_target ON links (target, type);
CREATE INDEX links_by_type ON links (type);

-- The latest mark of a type on a target is the one that holds.
CREATE TABLE marks (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER NOT NULL,
    type TEXT NOT NULL,
    target TEXT NOT NULL,
    value ANY
) STRICT;
CREATE INDEX marks_by_target ON marks (target, type);
CREATE INDEX marks_by_type ON marks (type);
CREATE INDEX marks_by_change ON marks (change);

-- An id that may never be stored (again): forgotten, or said while paused or excluded.
CREATE TABLE tombstones (
    id TEXT PRIMARY KEY,
    change INTEGER NOT NULL,
    reason TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A project is an id with aliases. The latest row for an alias is the one that holds.
CREATE TABLE aliases (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER NOT NULL,
    user TEXT NOT NULL,
    kind TEXT NOT NULL,  -- name, remote, root, git, worktree or folder
    value TEXT NOT NULL,
    project TEXT NOT NULL
) STRICT;

-- A stretch of time whose turns are never stored. A second row with the same id ends it.
CREATE TABLE pauses (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    change INTEGER NOT NULL,
    user TEXT NOT NULL,
    project TEXT,
    conversation TEXT,
    since INTEGER NOT NULL,
    until INTEGER
) STRICT;

-- What follows is derived, or belongs to this store alone, and is not synced. PostgreSQL sees every
-- primary key, so none may hold text.

-- The open branches, and the changes that don't count on each or on main. See timelines.py.
CREATE TABLE branches (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (user, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE hidden (
    branch TEXT NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (branch, change)
) STRICT, WITHOUT ROWID;

-- What counts on the connection's branch, which the function `branch()` gives.
CREATE VIEW live_links AS SELECT * FROM links l
    WHERE NOT EXISTS (SELECT 1 FROM hidden WHERE branch = branch() AND change = l.change);

CREATE VIEW live_marks AS SELECT * FROM marks m
    WHERE NOT EXISTS (SELECT 1 FROM hidden WHERE branch = branch() AND change = m.change);

-- Every record. `scope` is its project after any move.
CREATE VIEW placed_records AS SELECT *,
    NOT EXISTS (SELECT 1 FROM hidden WHERE branch = branch() AND change = r.change) AS is_live,
    CASE WHEN id NOT IN (SELECT target FROM marks WHERE type = 'scope') THEN project
    ELSE nullif(coalesce((SELECT value FROM live_marks WHERE target = r.id AND type = 'scope'
                          ORDER BY row DESC LIMIT 1), project), '') END AS scope
    FROM records r;

CREATE VIEW live_records AS SELECT * FROM placed_records WHERE is_live;

-- Those that are neither replaced as a whole nor removed.
CREATE VIEW holding_records AS SELECT * FROM live_records r
    WHERE NOT EXISTS (SELECT 1 FROM live_links l CROSS JOIN live_records new ON new.id = l.source
                      WHERE target = r.id AND type = 'supersedes' AND start IS NULL)
    AND NOT coalesce((SELECT value FROM live_marks WHERE target = r.id AND type = 'removed'
                      ORDER BY row DESC LIMIT 1), 0);

-- A conflict ends when either side's words are replaced, or the user says that both hold.
CREATE VIEW open_conflicts AS SELECT * FROM live_links c WHERE type = 'conflicts'
    AND (SELECT count(*) FROM holding_records WHERE id IN (c.source, c.target)) = 2
    AND NOT EXISTS (SELECT 1 FROM live_links WHERE target = c.target AND
        (type = 'supersedes' AND start = c.start OR type = 'compatible' AND source = c.source))
    AND NOT EXISTS (SELECT 1 FROM live_links WHERE target = c.source AND
        type = 'supersedes' AND start = c.source_start);

CREATE TABLE parts (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL,
    field TEXT NOT NULL,  -- text, title or name
    start INTEGER NOT NULL,  -- in characters
    stop INTEGER NOT NULL,
    telling INTEGER NOT NULL,  -- distinct terms that are not function words
    traits BLOB NOT NULL,  -- a byte for each of text/traits.py
    terms BLOB NOT NULL  -- the CRC-32 of each term in order, little-endian
) STRICT;
CREATE INDEX parts_by_record ON parts (record);

-- The graph that sleep finds between records' rows. A causal edge runs from cause to effect.
CREATE TABLE edges (
    source INTEGER NOT NULL,
    type TEXT NOT NULL,
    target INTEGER NOT NULL,
    weight REAL NOT NULL,
    PRIMARY KEY (source, type, target)
) STRICT, WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (target, type);
-- A topic is its members. Its name and summary are spans of their texts, and so go when they go.
CREATE TABLE topic_members (record INTEGER PRIMARY KEY, topic TEXT NOT NULL) STRICT;
CREATE INDEX topic_members_by_topic ON topic_members (topic);
CREATE TABLE topic_words (
    row INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    use TEXT NOT NULL,  -- name or summary
    record INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
) STRICT;
CREATE INDEX topic_words_by_topic ON topic_words (topic);
-- A generation is one way to make vectors. Vectors of two generations are never compared.
CREATE TABLE generations (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    in_use INTEGER NOT NULL UNIQUE,  -- 0 while `reembed` makes it
    model TEXT NOT NULL,
    revision TEXT NOT NULL,
    pooling TEXT NOT NULL,
    cue_prefix TEXT NOT NULL,
    text_prefix TEXT NOT NULL,
    width INTEGER NOT NULL,
    alignment BLOB  -- see encoders/alignment.py; null for the default model
) STRICT;

CREATE TABLE vectors (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    part INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    vector BLOB NOT NULL,  -- int8; only its direction counts
    UNIQUE (part, generation)
) STRICT;

CREATE TABLE awaiting_vectors (part INTEGER PRIMARY KEY) STRICT;

-- For a vector index outside, which has to let go of them too.
CREATE TABLE erased_parts (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    user TEXT NOT NULL,
    part INTEGER NOT NULL
) STRICT;

-- How far something has been read: a transcript, a document, the records by a step of sleep.
CREATE TABLE cursors (
    row INTEGER PRIMARY KEY,
    source TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    state TEXT NOT NULL  -- a JSON object
) STRICT;

-- Access to the HTTP API. Only a token's digest is kept.
CREATE TABLE tokens (
    row INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    projects TEXT,  -- a JSON array; null: all
    access TEXT NOT NULL,
    created INTEGER NOT NULL
) STRICT;

-- The folders that a user syncs through.
CREATE TABLE folders (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL,
    path TEXT NOT NULL,
    key TEXT NOT NULL,
    device TEXT NOT NULL,  -- this store's subfolder
    name TEXT NOT NULL,  -- what the others call it: a machine, or a teammate
    project TEXT,  -- the one that a team shares; null: all, among the user's own devices
    since INTEGER NOT NULL,  -- the user's own earlier records stay out of that project's folder
    sent_up_to TEXT NOT NULL DEFAULT '{}',  -- a JSON object: the last row looked at, by table
    is_settled INTEGER NOT NULL DEFAULT 1  -- 0 while what arrived has yet to be reconciled
) STRICT, WITHOUT ROWID;

-- What a folder held when it was last read. See sync/items.py for the keys.
CREATE TABLE folder_files (
    row INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,
    writer TEXT,  -- the name in its greeting, if it has one
    UNIQUE (folder, name)
) STRICT;
CREATE TABLE folder_items (
    row INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,
    key TEXT NOT NULL,
    file TEXT NOT NULL,
    change_id TEXT  -- null once its body is erased
) STRICT;
CREATE INDEX folder_items_by_key ON folder_items (folder, key);
CREATE INDEX folder_items_by_file ON folder_items (file);

-- The records that were exchanged with a team. Only their tombstones are sent there.
CREATE TABLE team_records (
    folder TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (folder, id)
) STRICT, WITHOUT ROWID;
