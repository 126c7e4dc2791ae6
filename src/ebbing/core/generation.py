"""What makes two vectors comparable."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Generation:
    """One way of turning text into vectors."""

    model: str
    revision: str
    pooling: str
    cue_prefix: str
    text_prefix: str
    width: int
