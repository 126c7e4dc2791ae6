"""Word documents: headings, paragraphs, tables, text boxes, notes, headers and footers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from zipfile import ZipFile

from lxml import etree

from ebbing.sources.formats import xml
from ebbing.sources.formats.base import Block, File, raised
from ebbing.sources.formats.grids import Cell, laid_out
from ebbing.sources.formats.tables import rows_with_header

_ASIDE = re.compile(r"word/(footnotes|endnotes|comments|header|footer)\d*\.xml")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "p": " "}


def read(file: File) -> Iterator[Block]:
    """Yield the body's blocks, then those beside it."""
    with file.archive() as archive:
        names, levels = archive.namelist(), _heading_levels(archive)
        body = next(name for name in names if re.fullmatch(r"word/document\d*\.xml", name))
        yield from _blocks(_parse(archive, body), levels)
        for name in sorted(names):
            if aside := _ASIDE.fullmatch(name):
                yield from (replace(b, part=aside[1]) for b in _blocks(_parse(archive, name), {}))


def _parse(archive: ZipFile, name: str) -> etree._Element:
    root = xml.parse(archive.read(name))
    # These say something twice, hold text that was moved away, or set tab stops.
    etree.strip_elements(root, "{*}Fallback", "{*}moveFrom", "{*}tabs", "{*}rt")
    for style in root.iter("{*}vertAlign"):
        run = next(style.iterancestors("{*}r"), None)
        if run is not None and _value(style, ".") == "superscript":
            for text in run.findall("{*}t")[:1]:
                text.text = raised(text.text or "")
    return root


def _value(element: etree._Element, path: str, name: str = "val") -> str:
    found = element.find(path)
    values = () if found is None else found.attrib.items()
    return next((str(value) for key, value in values if str(key).endswith(f"}}{name}")), "")


def _heading_levels(archive: ZipFile) -> dict[str, int]:
    """A style's id is in the user's language, but its name is not."""
    if "word/styles.xml" not in archive.namelist():
        return {}
    return {
        _value(style, ".", "styleId"): int(heading[1] or 0) + 1
        for style in _parse(archive, "word/styles.xml").iter("{*}style")
        if (heading := re.fullmatch(r"(?i)title|heading (\d)", _value(style, "{*}name")))
    }


def _blocks(parent: etree._Element, levels: Mapping[str, int]) -> Iterator[Block]:
    for element in parent:
        tag = etree.QName(element).localname
        if tag == "p":
            level = levels.get(_value(element, "{*}pPr/{*}pStyle"), 0)
            yield Block(_text(element), level=level, is_loose=True)
        elif tag == "tbl":
            rows = list(laid_out((0, list(_cells(row))) for row in _own(element, "tr")))
            yield from rows_with_header(rows, guess=not any(row.is_header for row in rows))
        else:
            yield from _blocks(element, levels)


def _cells(row: etree._Element) -> Iterator[Cell]:
    mark = "{*}trPr/{*}tblHeader"
    is_header = row.find(mark) is not None and _value(row, mark) not in ("0", "false", "off")
    if skipped := int(_value(row, "{*}trPr/{*}gridBefore") or 0):
        yield Cell("", skipped, is_header=is_header)
    for cell in _own(row, "tc"):
        width, merge = int(_value(cell, "{*}tcPr/{*}gridSpan") or 1), "{*}tcPr/{*}vMerge"
        continues = cell.find(merge) is not None and _value(cell, merge) != "restart"
        yield Cell(_text(cell), width, is_header=is_header, continues=continues)


def _own(parent: etree._Element, tag: str) -> list[etree._Element]:
    """Rows or cells, which may be wrapped in controls, but not those of a table within."""
    kind = str(parent.tag)
    return [each for each in parent.iter(f"{{*}}{tag}") if next(each.iterancestors(kind)) is parent]


def _text(element: etree._Element) -> str:
    pieces = ((etree.QName(each).localname, each.text or "") for each in element.iter())
    return "".join(text if tag == "t" else _SIGNS.get(tag, "") for tag, text in pieces).strip()
