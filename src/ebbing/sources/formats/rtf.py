"""Rich Text Format, by paragraphs."""

from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from ebbing.sources.formats.base import Block, File, UnreadableError


def read(file: File) -> Iterator[Block]:
    """Yield each paragraph."""
    markup = file.text()
    if not markup.lstrip().startswith("{\\rtf"):
        raise UnreadableError("It is damaged, or is no RTF file. Save it anew.")
    for line in rtf_to_text(markup, errors="replace").split("\n"):  # type: ignore[no-untyped-call]
        yield Block(line.strip(), is_loose=True)
