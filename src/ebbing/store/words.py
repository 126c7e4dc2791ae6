"""Looking terms up in the full-text index. No cue ever reaches FTS5's query syntax."""

import numpy as np

from ebbing.core.arrays import Integers
from ebbing.store.database import Connection, value


def uses(connection: Connection, term: str) -> Integers:
    """Return the row of the part for each use of a term, in ascending order."""
    listed = value(connection, "SELECT group_concat(doc) FROM word_uses WHERE term = ?", term)
    return np.fromstring(listed or "", dtype=np.int64, sep=",")
