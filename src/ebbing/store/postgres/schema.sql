-- A stream is one user's rows. Its number is a keyed digest of the user's name.

CREATE TABLE ebbing_store (
    format integer NOT NULL,
    fingerprint bytea NOT NULL,  -- tells the store's key from others
    moved_out boolean NOT NULL DEFAULT false
);

CREATE TABLE ebbing_streams (
    stream bigint PRIMARY KEY,
    name bytea NOT NULL,  -- sealed
    version bigint NOT NULL,
    slept_version bigint NOT NULL DEFAULT 0,
    slept_at timestamptz NOT NULL DEFAULT now()
);

-- Versions are counted under the stream's lock, so they commit in order, as no sequence's numbers
-- do. After a backup is put back they are counted again, and only the nonce tells them apart.
CREATE TABLE ebbing_commits (
    stream bigint NOT NULL,
    version bigint NOT NULL,
    nonce text NOT NULL,
    PRIMARY KEY (stream, version)
);

-- The latest state of each row, and the version that gave it that.
CREATE TABLE ebbing_entries (
    stream bigint NOT NULL,
    version bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    body bytea,  -- sealed; null once the row is deleted
    PRIMARY KEY (stream, key)
);
CREATE INDEX ebbing_entries_by_version ON ebbing_entries (stream, version);
