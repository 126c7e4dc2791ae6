"""XML: each small element with its fields, as "name: Ana; city: Porto"."""

from collections.abc import Iterator

from lxml import etree

from ebbing.sources.formats.base import Block, File, UnreadableError


def read(file: File) -> Iterator[Block]:
    """Yield the outermost elements that hold text, or only fields."""
    root = parse(file.text().lstrip().encode(errors="replace"), "utf-8")
    etree.strip_elements(root, "{*}private", with_tail=False)
    walker = etree.iterwalk(root, ("start",))
    for _, element in walker:
        is_whole = _has_text(element) or not any(len(child) for child in element)
        is_list = len(element) > 1 and len({child.tag for child in element}) == 1
        if is_whole and (_has_text(element) or not is_list):
            walker.skip_subtree()
            text, is_loose = "; ".join(_fields(element)), not len(element)
        else:
            text, is_loose = "; ".join(_attributes(element)), True
        yield Block(text, number=element.sourceline or 0, is_loose=is_loose)


def parse(content: bytes, encoding: str | None = None) -> etree._Element:
    """Parse XML without reading any other file, and within libxml2's limits."""
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities="internal", remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg or "amplification" in error.msg:
            raise UnreadableError("It is nested too deeply. Save it anew, as text.") from None
        raise UnreadableError(
            f"It is not well-formed XML, at line {error.lineno}. Mend it."
        ) from None


def _has_text(element: etree._Element) -> bool:
    return any((text or "").strip() for text in (element.text, *(each.tail for each in element)))


def _attributes(element: etree._Element) -> Iterator[str]:
    for name, value in element.attrib.items():
        if "XMLSchema-instance" not in str(name):
            yield f"{str(name).rpartition('}')[2]}: {value}"


def _fields(element: etree._Element) -> Iterator[str]:
    yield from _attributes(element)
    if _has_text(element):
        name = str(element.tag).rpartition("}")[2]
        yield f"{name}: {' '.join(''.join(element.itertext()).split())}"
    else:
        yield from (field for child in element for field in _fields(child))
