"""The file formats that `ingest` reads, one module each. A module loads when a file needs it."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ebbing.core.errors import EbbingError
from ebbing.sources.formats.base import (
    LARGEST_FILE,
    MOST_TEXT,
    Block,
    File,
    NotReadError,
    UnreadableError,
)

_EXTENSIONS = {
    "plain": "txt text log",
    "markdown": "md markdown mdx mdc qmd rmd",
    "restructured": "rst rest",
    "latex": "tex latex ltx",
    "bibtex": "bib",
    "delimited": "csv tsv tab",
    "html": "html htm xhtml",
    "xml": "xml rss atom",
    "jsonl": "jsonl ndjson",
    "notebook": "ipynb",
    "pdf": "pdf",
    "docx": "docx docm dotx",
    "pptx": "pptx pptm",
    "xlsx": "xlsx xlsm",
    "rtf": "rtf",
    "epub": "epub",
    "image": "png jpg jpeg webp bmp gif tif tiff",
    "audio": "wav mp3 m4a ogg oga opus flac aac",
}
FORMATS = {f".{each}": name for name, own in _EXTENSIONS.items() for each in own.split()}
_OLDER = {".doc": "DOCX", ".ppt": "PPTX", ".xls": "XLSX"}


def format_of(path: Path) -> str:
    """Name the module that reads a file. Any other text is taken for source code."""
    return FORMATS.get(path.suffix.lower(), "code" if path.suffix else "plain")


def read(file: File) -> list[Block]:
    """Return a file's text in blocks. Raises UnreadableError or NotReadError, with the reason."""
    size, name = file.path.stat().st_size, format_of(file.path)
    if newer := _OLDER.get(file.path.suffix.lower()):
        raise NotReadError(f"It is in an old Office format. Save it as {newer}.")
    if not size:
        return []
    if size > LARGEST_FILE and name != "code":
        raise UnreadableError(f"It is larger than {LARGEST_FILE // 10**6:,} MB. Split it up.")
    try:
        return list(_within_limit(import_module(f"{__name__}.{name}").read(file)))
    except (EbbingError, PermissionError):
        raise
    except RecursionError:
        raise UnreadableError("It is nested too deeply. Save it anew, as text.") from None
    except Exception as error:  # each library has errors of its own, and they may quote the text
        kind = file.path.suffix[1:].upper()
        raise UnreadableError(f"It is damaged, or is no {kind} file. Save it anew.") from error


def _within_limit(blocks: Iterator[Block]) -> Iterator[Block]:
    total = 0
    for block in blocks:
        if (total := total + len(block.text) + 20) > MOST_TEXT:
            raise UnreadableError(f"It holds more than {MOST_TEXT // 10**6} MB of text. Split it.")
        if block.text.strip():
            yield block
