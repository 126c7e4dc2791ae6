"""XML: each small element with its fields, as "name: Ana; city: Porto"."""

from collections.abc import Iterator

from lxml import etree

from ebbing.sources.formats.base import Block, File, UnreadableError, raised
from ebbing.text.secrets import conceal_fields

# Elements of HTML, DocBook, JATS and TEI that may begin or end within a word.
INLINE = """a abbr b bdi bdo big bold br cite code data del dfn em emphasis font hi i img ins italic
    kbd label mark nobr q rp rt ruby s samp small span strike strong sub sup time tt u var
    wbr""".split()  # noqa: SIM905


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
            text, is_loose = _text(_fields(element)), not len(element)
        else:
            text, is_loose = _text(_attributes(element)), True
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


def _text(fields: Iterator[tuple[str, str]]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in conceal_fields(list(fields)))


def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _attributes(element: etree._Element) -> Iterator[tuple[str, str]]:
    for name, value in element.attrib.items():
        if "XMLSchema-instance" not in str(name):
            yield _name(name), str(value)


def _fields(element: etree._Element) -> Iterator[tuple[str, str]]:
    yield from _attributes(element)
    if _has_text(element):
        yield _name(element.tag), " ".join(_mixed(element).split())
        for child in element.iterdescendants():
            if not (len(child) or child.text):  # it has nothing else to say
                yield from _attributes(child)
    else:
        yield from (field for child in element for field in _fields(child))


def _mixed(element: etree._Element) -> str:
    """Text with elements in it."""
    pieces = [element.text or ""]
    for child in element:
        name = _name(child.tag)
        ((_, text),) = conceal_fields([(name, _mixed(child))])
        gap = "" if name in INLINE and text else " "
        pieces += [gap, raised(text) if name == "sup" else text, gap, child.tail or ""]
    return "".join(pieces)
