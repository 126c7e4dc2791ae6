"""`IMIMemory`: the methods of a LangChain memory, with no need of LangChain."""

from collections.abc import Mapping
from typing import Any, Self

from ebbing.compat import homes
from ebbing.compat.imi.space import IMISpace
from ebbing.compat.imi.values import MaintenanceReport, MemoryNode, NavigationResult
from ebbing.compat.reading import Json
from ebbing.core.errors import InputError


def _check_by_name(**given: object) -> None:
    for name, values in given.items():
        if not isinstance(values, Mapping):
            raise InputError(f"`{name}` must be a dict, such as {{'{name[:-1]}': 'Hello'}}.")


class IMIMemory:
    """Stores each exchange, and gives a chain the memories that fit its next input."""

    def __init__(
        self,
        space: IMISpace | None = None,
        *,
        memory_key: str = "history",
        input_key: str = "input",
        output_key: str = "output",
        top_k: int = 5,
        zoom: str = "medium",
        include_affordances: bool = True,
    ) -> None:
        self.space = space or IMISpace()
        self.memory_key, self.input_key, self.output_key = memory_key, input_key, output_key
        self.top_k, self.zoom, self.include_affordances = top_k, zoom, include_affordances

    @classmethod
    def from_sqlite(cls, db_path: homes.Place, **options: Any) -> Self:
        """Open the home beside a database, which is only read."""
        return cls(IMISpace.from_sqlite(db_path), **options)

    @property
    def memory_variables(self) -> list[str]:
        """The keys that `load_memory_variables` returns."""
        return [self.memory_key]

    def load_memory_variables(self, inputs: Mapping[str, Any]) -> dict[str, str]:
        """Return the fitting memories as lines of "[0.83] text", each with its actions below."""
        _check_by_name(inputs=inputs)
        if not (query := str(inputs.get(self.input_key) or "")).strip():
            return {self.memory_key: ""}
        lines = []
        for memory in self.space.navigate(query, zoom=self.zoom, top_k=self.top_k).memories:
            lines.append(f"[{memory['score']:.2f}] {memory['content']}")
            lines += [f"  -> {each}" for each in memory["affordances"] if self.include_affordances]
        return {self.memory_key: "\n".join(lines) or "No relevant memories found."}

    def save_context(self, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> None:
        """Store an exchange as one memory."""
        _check_by_name(inputs=inputs, outputs=outputs)
        if self.input_key not in inputs and self.output_key not in outputs:
            raise InputError(
                f"There is neither `{self.input_key}` in the inputs nor `{self.output_key}` in the "
                "outputs. Set `input_key` and `output_key` to the chain's own."
            )
        asked, answered = inputs.get(self.input_key, ""), outputs.get(self.output_key, "")
        self.encode(
            f"User: {asked}\nAssistant: {answered}", source="langchain", tags=["conversation"]
        )

    def clear(self) -> None:
        """Destroy the space's memories."""
        self.space.clear()

    def encode(self, experience: str, **options: Any) -> MemoryNode:
        """See `IMISpace.encode`."""
        return self.space.encode(experience, **options)

    def navigate(self, query: str, **options: Any) -> NavigationResult:
        """See `IMISpace.navigate`."""
        return self.space.navigate(query, **options)

    def search_actions(self, query: str, top_k: int = 5) -> list[Json]:
        """See `IMISpace.search_affordances`."""
        return self.space.search_affordances(query, top_k)

    def dream(self) -> MaintenanceReport:
        """See `IMISpace.dream`."""
        return self.space.dream()
