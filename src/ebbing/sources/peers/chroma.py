"""The text and metadata in a Chroma database, which two of the systems use."""

from collections import defaultdict

from ebbing.sources.peers.files import Row, StoreFile

DOCUMENT = "chroma:document"
_VALUES = ("string_value", "int_value", "float_value", "bool_value")


def collections(file: StoreFile) -> set[str]:
    """Return the names of its collections; none if it is not Chroma's."""
    is_chroma = file.has("embeddings", "embedding_id") and file.has("embedding_metadata", "key")
    return {row["name"] for row in file.rows("collections")} if is_chroma else set()


def documents(file: StoreFile) -> list[tuple[str, str, Row]]:
    """Return each entry's collection, id and metadata, which has its text under `DOCUMENT`."""
    names = {row["id"]: row["name"] for row in file.rows("collections")}
    segments = {row["id"]: names.get(row["collection"], "") for row in file.rows("segments")}
    fields: dict[int, Row] = defaultdict(dict)
    for row in file.rows("embedding_metadata"):
        fields[row["id"]][row["key"]] = _value(row)
    for row in file.rows("embedding_metadata_array"):
        fields[row["id"]].setdefault(row["key"], []).append(_value(row))
    return [
        (
            segments.get(row["segment_id"], ""),
            row["embedding_id"],
            {"chroma:added": row.get("created_at"), **fields[row["id"]]},
        )
        for row in file.rows("embeddings")
    ]


def _value(row: Row) -> object:
    return next((row[name] for name in _VALUES if row.get(name) is not None), None)
