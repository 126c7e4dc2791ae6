"""What makes two vectors comparable."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Generation:
    """One way of turning text into vectors."""

    model: str  # a name on Hugging Face, a folder or a URL
    revision: str  # a commit, a digest of the folder's weights, or the server's name for its model
    pooling: str
    cue_prefix: str
    text_prefix: str
    width: int
    # See encoders/alignment.py. For a server, it also holds the fingerprint of its model.
    alignment: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Embedding:
    """Which model a store's vectors come from and, while `reembed` is unfinished, which will."""

    model: str
    width: int
    languages: tuple[str, ...] = ()
    moving_to: str | None = None
    parts_left: int = 0
    english_only: bool = False  # the model is known to read no other language
    refused: tuple[str, ...] = ()  # ids of records with a passage that its server would not embed
