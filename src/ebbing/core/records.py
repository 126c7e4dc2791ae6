"""The values that go into memory and come out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any, Literal

Trust = Literal["user", "teammate", "agent", "document", "derived"]
State = Literal["stored", "empty", "paused", "excluded", "forgotten", "hidden", "expired"]
EpistemicStatus = Literal["fact", "estimate", "hypothesis", "opinion"]
Degraded = Literal["model_unavailable", "vectors_pending", "recall_busy"]


@dataclass(frozen=True, slots=True)
class Turn:
    """One thing said in a conversation.

    A `key` names the turn within its conversation, and makes capturing it again harmless.
    `tools` names the tool calls made since the turn before, in order. `metadata` has JSON values
    of your own, which come back with the record and are not searched.
    """

    text: str
    _: KW_ONLY
    role: str = "user"
    speaker: str | None = None
    conversation: str | None = None
    key: str | None = None
    at: datetime | str | None = None
    tools: Sequence[str] = ()
    metadata: Mapping[str, Any] | None = field(default=None, hash=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Outdated:
    """A sentence that was replaced, in a record whose other sentences hold."""

    span: tuple[int, int]
    replaced_by: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One memory. Its text never changes; `valid_to` tells when another replaced it.

    For a turn that was not stored, `text` is empty and `state` says why. A `hidden` record was
    reverted or removed, or is on another branch. `title` is an experience's question or a skill's
    description. `flagged` text tries to instruct an assistant; a `pending` directive awaits
    approval. What sleep derives has `evidence`, and may be `contradicted_by` other records.
    A `document` is a passage of the file `source`, at a `location` such as "page 3".
    `repeat_of` names the first record that said the same. `metadata` is the writer's own.
    `author` is the teammate who shared it.
    """

    id: str
    text: str
    at: datetime
    kind: str
    valid_to: datetime | None = None
    replaced_by: str | None = None
    outdated: tuple[Outdated, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    contradicted_by: tuple[str, ...] = ()
    title: str | None = None
    name: str | None = None
    category: str | None = None
    role: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    project: str | None = None
    agent: str | None = None
    source: str | None = None
    location: str | None = None
    trust: Trust = "user"
    author: str | None = None
    tags: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    pinned: bool = False
    muted: bool = False
    faded: bool = False
    flagged: bool = False
    pending: bool = False
    confidence: float = 0.5
    times_seen: int = 1
    repeat_of: str | None = None
    promoted: bool = False
    salience: float = 0.0
    epistemic_status: EpistemicStatus | None = None
    expires_at: datetime | None = None
    due_at: datetime | None = None
    done_at: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    state: State = "stored"


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit(Record):
    """A recalled record. The terms of `why` add up to `score`.

    `span` holds the character offsets of the passage that matched best, and `similarity` its
    cosine with the cue. `before` and `after` hold the turns around it, if they were asked for,
    and `excerpt` its text at the `zoom` that was. `related` names its nearest records in the graph.
    """

    score: float
    why: Mapping[str, float]
    span: tuple[int, int]
    similarity: float | None = None
    excerpt: str | None = None
    related: tuple[str, ...] = ()
    before: tuple[Record, ...] = ()
    after: tuple[Record, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class RecallResult:
    """The best records for a cue, and those that they replaced or conflict with.

    `lessons` has the beliefs, actions and insights that fit. They are among the `hits` too, but
    only where that leaves out nothing that was said.
    """

    hits: list[Hit] = field(default_factory=list)
    anti_hits: list[Hit] = field(default_factory=list)
    lessons: list[Hit] = field(default_factory=list)
    degraded: Degraded | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PackItem:
    """One record in a pack: which passage of it, and why. `record` is read when it is shown."""

    id: str
    span: tuple[int, int]
    why: Mapping[str, float]
    record: Record | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ServedPack:
    """A pack that was injected."""

    at: datetime
    moment: Literal["start", "prompt"]
    conversation: str | None
    agent: str | None
    tokens: int
    items: list[PackItem]


@dataclass(frozen=True, slots=True, kw_only=True)
class Ledger:
    """What packs have cost since `since`. The saving is an estimate, made by `saving_formula`."""

    since: datetime | None
    prompts: int
    silent: int
    prompt_packs: int
    start_packs: int
    tokens: int
    estimated_saving: int
    saving_formula: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Forgotten:
    """What `forget` destroyed or, in a dry run, would destroy. `repeats` say the same, and stay."""

    count: int
    ids: list[str]
    dry_run: bool
    repeats: list[str]
    shared: int = 0  # how many of them a team loses too


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """Counts over all of one user's records. Global records are under the project ""."""

    records: int
    conversations: int
    replaced: int
    hidden: int
    conflicts: int
    pinned: int
    forgotten: int
    awaiting_vectors: int
    kinds: Mapping[str, int]
    projects: Mapping[str, int]
    agents: Mapping[str, int]
    first_at: datetime | None
    last_at: datetime | None
    store_bytes: int

    def __getitem__(self, name: str) -> Any:
        """Read a count by name, as in the output of `ebbing stats --json`."""
        if name not in self.__slots__:
            raise KeyError(name)
        return getattr(self, name)


@dataclass(frozen=True, slots=True, kw_only=True)
class Project:
    """A project, with every name, folder and remote that leads to it."""

    id: str
    name: str
    aliases: tuple[str, ...]
    rule: Literal["included", "excluded"] | None
    records: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Pause:
    """A pause in force: of one conversation, or of all."""

    since: datetime
    conversation: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """A record on its way in, with every field that the store keeps. `project` is an id."""

    id: str
    kind: str
    text: str
    at: datetime
    user: str
    trust: Trust
    project: str | None = None
    agent: str | None = None
    role: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    source: str | None = None
    title: str | None = None
    name: str | None = None
    category: str | None = None
    valence: float | None = None
    author: str | None = None
    position: int | None = None  # None: the next
    tags: tuple[str, ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
