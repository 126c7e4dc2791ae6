"""HTML: what a reader sees, by headings, paragraphs and the rows of tables."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree, html

from ebbing.sources.formats.base import Block, File, UnreadableError
from ebbing.sources.formats.tables import rows_with_header

_UNSEEN = ("script", "style", "template", "svg", "nav", "private")
_INLINE = """a abbr b bdi bdo big br cite code data del dfn em font i img ins kbd label mark nobr q
    rp rt ruby s samp small span strike strong sub sup time tt u var wbr""".split()  # noqa: SIM905


def read(file: File) -> Iterator[Block]:
    """Yield the blocks of a page."""
    return blocks(file.text())


def blocks(markup: str) -> Iterator[Block]:
    """Yield the blocks of some HTML or XHTML, each with its line."""
    parser = html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    markup = re.sub(r"(?i)<(title|script|style)\b[^<>]*/>", "", markup)  # as XHTML may close them
    root = etree.fromstring(markup.encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log):
        raise UnreadableError("It is nested too deeply. Save it anew, as text.")
    if root is None:
        return
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    for each in root.iter("br"):
        each.text = " "
    for each in root.iter("img"):
        each.text = f" {each.get('alt', '')} " if each.get("alt") else ""
    etree.strip_tags(root, *_INLINE)
    yield from _walk(root)


def _walk(root: etree._Element) -> Iterator[Block]:
    walker = etree.iterwalk(root, ("start", "end"))
    for event, element in walker:
        line, tag = element.sourceline or 0, str(element.tag)
        if event == "end":
            yield Block(_flat(element.tail), number=line, is_loose=True)
        elif re.fullmatch(r"h[1-6]|title|pre", tag) or _is_table_of_data(element):
            walker.skip_subtree()
            yield from _whole(element, line)
        else:
            yield Block(_flat(element.text), number=line, is_loose=True)


def _whole(element: etree._Element, line: int) -> Iterator[Block]:
    tag = str(element.tag)
    if tag == "table":
        yield from (Block(_all_of(each), number=line) for each in element.iter("caption"))
        rows = ((r.sourceline or 0, [_all_of(cell) for cell in r]) for r in element.iter("tr"))
        yield from rows_with_header(rows, unit="line")
    elif tag == "pre":
        yield Block("".join(element.itertext()).strip("\n"), number=line)
    else:
        block = Block(_all_of(element), number=line)
        yield replace(block, is_loose=True) if tag == "title" else replace(block, level=int(tag[1]))


def _is_table_of_data(element: etree._Element) -> bool:
    """One that holds headings or other tables only lays out a page."""
    laid_out = ("table", "h1", "h2", "h3")
    if element.tag != "table" or next(element.iterdescendants(*laid_out), None) is not None:
        return False
    return element.find(".//tr") is not None


def _all_of(element: etree._Element) -> str:
    return _flat(" ".join(element.itertext()))


def _flat(text: str | None) -> str:
    return " ".join((text or "").split())
