"""PDF, by pages and paragraphs. With the `media` extra, a scanned page is read as a picture."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from ebbing.sources.formats.base import Block, File, NotReadError, UnreadableError

_PDFIUM = threading.Lock()  # it is not safe to share between threads
_FEWEST_LETTERS, _SCAN_PIXELS = 20, 2_200  # on a page that is no scan; along the longer side
_FULL_LINE = 0.8  # of the longest


def read(file: File) -> Iterator[Block]:
    """Yield each page's paragraphs."""
    has_text, unread = False, None
    with _PDFIUM, closing(_open(file)) as document:
        for number in range(len(document)):
            with closing(document[number]) as page:
                lines = _lines(page)
                try:
                    lines = (_is_scan(page, lines) and _scanned(file, page)) or lines
                except NotReadError as error:
                    unread = error
            has_text |= any(lines)
            for text in unwrapped(lines):
                yield Block(text, f"page {number + 1}", is_loose=True)
    if unread and not has_text:
        raise NotReadError(f"It is a scan. {unread}")


def _open(file: File) -> pypdfium2.PdfDocument:
    file.path.open("rb").close()  # so that a lack of permission is told as such
    try:
        return pypdfium2.PdfDocument(file.path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("It is encrypted. Save a copy without a password.") from None
        raise


def _lines(page: pypdfium2.PdfPage) -> list[str]:
    with closing(page.get_textpage()) as text:
        whole = re.sub("[\x02\ufffe]", "", text.get_text_range())  # marks of hyphenation
    return [line.strip() for line in whole.splitlines()]


def _is_scan(page: pypdfium2.PdfPage, lines: Sequence[str]) -> bool:
    if sum(map(len, lines)) >= _FEWEST_LETTERS:
        return False
    return next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None) is not None


def _scanned(file: File, page: pypdfium2.PdfPage) -> list[str]:
    senses = file.senses()
    return senses.read_text(page.render(_SCAN_PIXELS / max(page.get_size())).to_pil())


def unwrapped(lines: Sequence[str]) -> Iterator[str]:
    """Join the lines that only the page's width has broken."""
    full, joined = max(_FULL_LINE * max(map(len, lines), default=0), 40), list[str]()
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        joined.append(line)
        if len(line) < full and not following[:1].islower():
            yield " ".join(joined)
            joined = []
    yield " ".join(joined)
