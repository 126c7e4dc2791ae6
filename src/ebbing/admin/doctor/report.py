"""A report for a bug ticket, which strangers will read.

Messages name paths, hosts and teammates, and no list of what to hide would be complete. So a
word is shown only if it is a number, or stands in a phrase of Ebbing's own source code.
"""

import ast
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import ebbing
from ebbing.admin.doctor.rounds import Diagnosis
from ebbing.core import settings
from ebbing.core.errors import EbbingError
from ebbing.core.home import Home
from ebbing.core.version import VERSION
from ebbing.sleep.runner import STEPS
from ebbing.sources.hosts import HOSTS
from ebbing.text.plurals import counted

_PACKAGES = ("apsw-sqlite3mc", "cryptography", "onnxruntime", "tokenizers", "numpy", "mcp")
_LOG_LINES = 30
_NOUNS = "record passage turn step page payload minute hour day week month"  # of counts
_HIDDEN, _AROUND = "…", "`'\"()[],.:;>"
_HARMLESS = re.compile(r"[\d,.:-]*|[A-Z]\w*Error|[MG]B|ms")
_LOGGED = re.compile(r"[\d-]+ [\d:,]+ [A-Z]+ ([a-z-]+: )?")  # a time, a level and a problem's topic


def compose(home: Home, diagnosis: Diagnosis) -> dict[str, Any]:
    """Return the report, by sections."""
    censor = Censor(home)
    return {
        "versions": {
            "ebbing": VERSION,
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.release()} {platform.machine()}",
            **{name: metadata.version(name) for name in _PACKAGES},
        },
        "settings": dict(_changed_settings(home)),
        "counts": diagnosis.counts,
        "findings": [
            f"{finding.severity} {result.name}: {censor.shown(finding.problem)}"
            for result in diagnosis.results
            for finding in result.findings
        ],
        "skipped": [result.name for result in diagnosis.results if result.state == "skipped"],
        "log": [censor.shown_entry(line) for line in _log_tail(home)],
    }


def _changed_settings(home: Home) -> Iterator[tuple[str, object]]:
    for name, field in settings.FIELDS.items():
        with suppress(EbbingError, OSError):
            own = getattr(settings.load(home, settings.environment_overrides(), [name]), name)
            if own != field.default:
                yield name, "set" if isinstance(own, str) else own


def _log_tail(home: Home) -> list[str]:
    try:
        return home.log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]
    except OSError:
        return []


class Censor:
    """Knows Ebbing's own phrases, and the names of its own things."""

    def __init__(self, home: Home) -> None:
        self._files = (home.store, home.usage, home.key, home.config, home.spool, home.recovery)
        self._names = {path.name for path in (*_sources(), *self._files)}
        self._names |= {*settings.FIELDS, *STEPS, *(each.title for each in HOSTS.values())}
        self._names |= {counted(count, noun)[2:] for noun in _NOUNS.split() for count in (1, 2)}

    def shown(self, message: str) -> str:
        """Return a message with each run of other words as one ellipsis."""
        for path in self._files:
            message = message.replace(str(path), path.name)
        own = [
            range(*found.span())
            for phrase in _own_phrases()
            if phrase in message
            for found in re.finditer(re.escape(phrase), message)
        ]
        words: list[str] = []
        for found in re.finditer(r"\S+", message):
            word = found[0].strip(_AROUND)
            start = found.start() + found[0].index(word)
            is_own = any(start in span and start + len(word) - 1 in span for span in own)
            if is_own or _HARMLESS.fullmatch(word) or word.rstrip(":0123456789") in self._names:
                words.append(found[0])
            elif words[-1:] != [_HIDDEN]:
                words.append(_HIDDEN)
        return " ".join(words)

    def shown_entry(self, line: str) -> str:
        """Return a line of the log likewise."""
        head = found[0] if (found := _LOGGED.match(line)) else ""
        return head + self.shown(line[len(head) :])


def _sources() -> Iterator[Path]:
    return Path(ebbing.__file__).parent.rglob("*.py")


@cache
def _own_phrases() -> set[str]:
    return {phrase for path in _sources() for phrase in _phrases(path)}


def _phrases(source: Path) -> Iterator[str]:
    """Yield the fixed pieces of a module's strings, but no lone word: that may be a name too."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            pieces = re.split(r"\{\w*\}|%[sd]|(?<=\.)(?= )", node.value)
            yield from (piece for piece in pieces if " " in piece and piece.strip())
