"""Recordings: speech as text, with the time at which each passage begins."""

from collections.abc import Iterator

from ebbing.sources.formats.base import Block, File

_LONGEST = 30  # seconds in one passage


def read(file: File) -> Iterator[Block]:
    """Yield what is said."""
    began, said = 0.0, list[str]()
    for second, text in file.senses().transcribe(file.path):
        if said and second - began >= _LONGEST and said[-1][-1] not in ",-":
            yield Block(" ".join(said), _time(began))
            said = []
        began = began if said else second
        said.append(text)
    yield Block(" ".join(said), _time(began))


def _time(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"at {hour}:{minute:02}:{second:02}" if hour else f"at {minute}:{second:02}"
