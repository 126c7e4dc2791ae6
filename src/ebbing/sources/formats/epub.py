"""EPUB, chapter by chapter in reading order."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from ebbing.core.files import decode
from ebbing.sources.formats import html, xml
from ebbing.sources.formats.base import Block, File, UnreadableError

_LOCKS = "META-INF/encryption.xml"


def read(file: File) -> Iterator[Block]:
    """Yield the blocks of each chapter."""
    with file.archive() as archive:
        container = xml.parse(archive.read("META-INF/container.xml"))
        listing = next(container.iter("{*}rootfile")).attrib["full-path"]
        package, names = xml.parse(archive.read(listing)), set(archive.namelist())
        places = {item.get("id"): item.get("href", "") for item in package.iter("{*}item")}
        locked = archive.read(_LOCKS).decode(errors="replace") if _LOCKS in names else ""
        for number, entry in enumerate(package.iter("{*}itemref"), 1):
            place = unquote(places.get(entry.get("idref"), ""))
            name = posixpath.normpath(posixpath.join(posixpath.dirname(listing), place))
            if f'"{name}"' in unquote(locked):  # fonts are often listed there too
                raise UnreadableError("It is encrypted (DRM). Use a copy that is not.")
            markup = decode(archive.read(name))[0] if name in names else ""
            for block in html.blocks(markup, with_title=False):  # a reader shows none
                yield replace(block, part=f"chapter {number}", number=0)
