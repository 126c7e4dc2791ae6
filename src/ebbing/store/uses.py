"""How often records were used, and with which others. A link's strength is computed from time."""

import json
from collections.abc import Sequence
from itertools import permutations

from ebbing.core import clock
from ebbing.store.usage import Usage

_GAIN, _MOST_TOGETHER = 0.1, 5  # a use; records of one use
_GRACE_DAYS, _KEPT_A_DAY, _WEAKEST = 90, 0.9, 0.01
_STRENGTH = f"weight * pow({_KEPT_A_DAY}, max((?1 - at) / {clock.DAY} - {_GRACE_DAYS}, 0))"


class Uses:
    """The part of the usage database that is about single records."""

    def __init__(self, usage: Usage) -> None:
        self._usage = usage

    def note(self, ids: Sequence[str], *, together: bool, most: int = _MOST_TOGETHER) -> None:
        """Count a use of each record and, with `together`, link the first `most` more strongly."""
        now = clock.to_micros(clock.now())
        self._usage.write(
            """INSERT INTO used VALUES (?2, ?1, 1)
               ON CONFLICT DO UPDATE SET at = ?1, times = times + 1""",
            [(now, each) for each in ids],
        )
        self._usage.write(
            f"""INSERT INTO together VALUES (?2, ?3, ?1, {_GAIN})
                ON CONFLICT DO UPDATE SET weight = min({_STRENGTH} + {_GAIN}, 1), at = ?1""",
            [(now, *pair) for pair in permutations(ids[:most], 2) if together],
        )

    def last(self, record: str) -> int | None:
        """Return when a record was last used."""
        found = self._usage.read("SELECT at FROM used WHERE record = ?", record)
        return int(found[0][0]) if found else None

    def counts(self, ids: Sequence[str]) -> dict[str, int]:
        """Return how often each was used, if ever."""
        query = "SELECT record, times FROM used WHERE record IN (SELECT value FROM json_each(?))"
        return dict(self._usage.read(query, json.dumps(list(ids))))

    def together(self, ids: Sequence[str] | None) -> list[tuple[str, str, float]]:
        """Return these records' links, or all, each with its strength now."""
        among = "?2 IS NULL" if ids is None else "record IN (SELECT value FROM json_each(?2))"
        return self._usage.read(
            f"SELECT record, other, round({_STRENGTH}, 3) FROM together "
            f"WHERE {among} AND {_STRENGTH} >= {_WEAKEST}",
            clock.to_micros(clock.now()),
            None if ids is None else json.dumps(list(ids)),
        )

    def prune(self) -> None:
        """Drop the links that disuse has worn away."""
        now = clock.to_micros(clock.now())
        self._usage.write(f"DELETE FROM together WHERE {_STRENGTH} < {_WEAKEST}", [(now,)])
