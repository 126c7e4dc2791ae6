"""The verbs of a `Memory` that programs want more than people do: counts and metadata."""

from collections.abc import Mapping
from typing import Any, Unpack

from ebbing.api import arguments as check
from ebbing.api.arguments import Filters
from ebbing.api.operation import Operations, operation
from ebbing.core.records import Record
from ebbing.insight import counting
from ebbing.intake import annotating


class DetailVerbs(Operations):
    """They stand beside `Verbs`."""

    @operation("read")
    def count(self, *, distinct: bool = False, **filters: Unpack[Filters]) -> dict[str, int]:
        """Count the records in scope, by kind. `distinct` leaves out repeats and what is undone."""
        return counting.by_kind(self._context(), check.scope(filters), distinct=bool(distinct))

    @operation("write")
    def annotate(self, id: str, metadata: Mapping[str, Any]) -> Record:
        """Add JSON values to a record's `metadata`. A key that it has gets the new value."""
        return annotating.annotate(self._context(), id, check.metadata(metadata))
