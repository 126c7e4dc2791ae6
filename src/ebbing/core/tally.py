"""The running count of an import."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Tally:
    """What became of the files and turns that were read."""

    files: int = 0
    added: int = 0
    known: int = 0  # stored before
    withheld: int = 0  # paused, excluded, forgotten or empty
    unreadable: int = 0  # lines
    unusable_marks: int = 0  # each had a value of the wrong type; their records are stored
    damaged: list[str] = field(default_factory=list)  # the files that hold those lines
    failures: list[str] = field(default_factory=list)  # one line for each file that was left

    def add(self, other: "Tally") -> None:
        """Count another file's turns in."""
        self.added += other.added
        self.known += other.known
        self.withheld += other.withheld
        self.unreadable += other.unreadable
        self.unusable_marks += other.unusable_marks
