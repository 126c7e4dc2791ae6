"""`SharedMemoryPool`: one space, in which each agent weighs the others' memories by trust."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Self

from ebbing.compat.homes import Place
from ebbing.compat.imi.space import IMISpace
from ebbing.compat.imi.values import MemoryNode, NavigationResult
from ebbing.compat.reading import Json
from ebbing.compat.scales import between, how_many
from ebbing.core.errors import InputError

_TAG, _WIDER = "agent:", 3


class TrustLevel(float, Enum):
    """What a memory's score is multiplied by."""

    SELF = 1.0
    TRUSTED = 0.7
    PEER = 0.4
    EXTERNAL = 0.1


@dataclass(frozen=True)
class AgentView:
    """Whom one agent trusts. It lasts as long as the pool, as in IMI."""

    agent_id: str
    trust_map: dict[str, float] = field(default_factory=dict)

    def effective_trust(self, source_agent: str) -> float:
        """Return the weight of an agent's memories."""
        if source_agent == self.agent_id:
            return TrustLevel.SELF.value
        return float(self.trust_map.get(source_agent, TrustLevel.EXTERNAL))


def _author(tags: Sequence[str]) -> str:
    """The pool's own tag is the last, so a caller's tags can't pass for it."""
    return next((tag[len(_TAG) :] for tag in tags[::-1] if tag.startswith(_TAG)), "unknown")


class SharedMemoryPool:
    """Memories that several agents write and read."""

    def __init__(self, _space: IMISpace) -> None:
        self._space, self._views = _space, dict[str, AgentView]()

    @classmethod
    def from_sqlite(cls, db_path: Place) -> Self:
        """Open the home beside a database, which is only read."""
        return cls(IMISpace.from_sqlite(db_path))

    def register_agent(self, agent_id: str) -> AgentView:
        """Return an agent's view. Any other method registers its agent too."""
        if not isinstance(agent_id, str) or not agent_id.strip():
            raise InputError("`agent_id` must be a name, such as 'builder'.")
        return self._views.setdefault(agent_id, AgentView(agent_id))

    def set_trust(self, from_agent: str, to_agent: str, level: TrustLevel | float) -> None:
        """Say how far the first agent trusts the second."""
        self.register_agent(from_agent).trust_map[to_agent] = between(level, "level")

    def encode(
        self, experience: str, agent_id: str, tags: Sequence[str] | None = None, **options: Any
    ) -> MemoryNode:
        """Store an agent's experience."""
        from ebbing.api.arguments import labels

        own = _TAG + self.register_agent(agent_id).agent_id
        options.setdefault("source", agent_id)
        given = labels(tags or (), "tags")
        return self._space.encode(experience, tags=[*given, own], **options)

    def navigate(
        self, query: str, agent_id: str, top_k: int = 10, **options: Any
    ) -> NavigationResult:
        """Return the best memories for an agent, each with its `source_agent` and `trust`."""
        view, most = self.register_agent(agent_id), how_many(top_k, "top_k")
        options = {"include_semantic": False} | options  # no one agent is behind a pattern
        found = self._space.navigate(query, top_k=_WIDER * most, **options)
        for memory in found.memories:
            trust = view.effective_trust(author := _author(memory["tags"]))
            memory |= {"score": memory["score"] * trust, "trust": trust, "source_agent": author}
        found.memories = sorted(found.memories, key=lambda memory: -memory["score"])[:most]
        return found

    def get_agent_stats(self, agent_id: str) -> Json:
        """Tell what an agent has given, and whom it trusts."""
        whole = self.pool_stats()
        return {
            "agent_id": agent_id,
            "memories_contributed": whole["memories_per_agent"].get(agent_id, 0),
            "total_pool_size": whole["total_memories"],
            "trust_map": dict(self._views.get(agent_id, AgentView(agent_id)).trust_map),
        }

    def pool_stats(self) -> Json:
        """Count memories, agents and links."""
        authors = Counter(_author(node.tags) for node in self._space.episodic.nodes)
        return {
            "total_memories": authors.total(),
            "registered_agents": len(self._views),
            "memories_per_agent": dict(authors),
            "graph_edges": self._space.graph.stats()["total_edges"],
        }
