"""The schema of history.db. Add a step for every change. See docs/architecture.md."""

FIRST_SCHEMA = """
CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE session (
    id INTEGER PRIMARY KEY,
    native_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    host TEXT NOT NULL,
    parent INTEGER,
    root INTEGER NOT NULL,
    project TEXT NOT NULL DEFAULT '',
    branch TEXT NOT NULL DEFAULT '',
    title TEXT NOT NULL DEFAULT '',
    title_rank INTEGER NOT NULL DEFAULT -1,
    -- Of sessions that hold the same request, the one born first made it.
    born_ms INTEGER,
    first_mtime_ns INTEGER,
    -- NULL while there is nothing to show.
    started_ms INTEGER,
    updated_ms INTEGER,
    turn TEXT NOT NULL DEFAULT '',
    turn_ms INTEGER NOT NULL DEFAULT 0,
    -- The one source whose appended entries are all new. Any other has to be merged.
    text_source INTEGER,
    forgotten_ms INTEGER NOT NULL DEFAULT -1,
    UNIQUE (native_id, agent, host)
);
CREATE INDEX session_root ON session (root);
CREATE INDEX session_parent ON session (parent, updated_ms);

CREATE TABLE source (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    path TEXT NOT NULL,
    session INTEGER,
    size INTEGER NOT NULL DEFAULT 0,
    gone INTEGER NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT '',
    usage_stamp TEXT NOT NULL DEFAULT '',
    text_stamp TEXT NOT NULL DEFAULT '',
    usage_cursor BLOB NOT NULL DEFAULT x'',
    text_cursor BLOB NOT NULL DEFAULT x'',
    UNIQUE (host, agent, path)
);

CREATE INDEX source_session ON source (session);

CREATE TABLE skipped_line (
    source INTEGER NOT NULL,
    position INTEGER NOT NULL,
    stage TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (source, position, stage)
) WITHOUT ROWID;

-- Requests, packed. The source is NULL once their positions in it no longer hold.
CREATE TABLE page (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    source INTEGER,
    count INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX page_session ON page (session);

-- Each request once. Page 0 keeps a forgotten request from returning with a copy.
CREATE TABLE request_key (key INTEGER PRIMARY KEY, page INTEGER NOT NULL);

-- A page's priced totals for each quarter of an hour, model and branch.
CREATE TABLE bucket (
    page INTEGER NOT NULL,
    session INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    model TEXT NOT NULL,
    branch TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    unpriced_tokens INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    saved_usd REAL NOT NULL
);
CREATE INDEX bucket_page ON bucket (session, page);
CREATE INDEX bucket_time ON bucket (at_ms);

CREATE TABLE plan_limit (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    window_minutes INTEGER NOT NULL,
    used_percent REAL NOT NULL,
    resets_at_ms INTEGER,
    seen_at_ms INTEGER NOT NULL,
    PRIMARY KEY (host, agent, name, window_minutes)
) WITHOUT ROWID;

-- Conversation entries, packed. A changed chunk gets a new id, so an id can be cached.
CREATE TABLE chunk (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    place INTEGER NOT NULL,
    size INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX chunk_session ON chunk (session, place);

CREATE VIRTUAL TABLE chunk_index USING fts5(
    conversation, detail_text,
    content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
);
INSERT INTO chunk_index (chunk_index, rank) VALUES ('hashsize', 8000000);
INSERT INTO chunk_index (chunk_index, rank) VALUES ('automerge', 8)
"""

STEPS = (FIRST_SCHEMA,)
