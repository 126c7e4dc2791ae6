"""Guessing whether a row is a table's header, where the format does not say."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ebbing.text.secrets import names_a_secret

CLEAR = 2.0  # evidence that no row of values is likely to show
_LONGEST_NAME, _MOSTLY = 120, 0.8  # characters; a share of a column
_TYPES = re.compile(
    r"(?P<year>(?:19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T].*)?|\d{4}-\d\d|\d\d?:\d\d.{0,6}"
    r"|(?:\d\d?[ -])?[^\W\d]{3,9}\.?[ -](?:\d\d?, )?(?:19|20)\d\d)"
    r"|(?P<number>\W{0,3}\d[\d\W]*+(?:[^\W\d]{1,3})?)"
    r"|(?P<address>\w++://\S+|[^\s@]++@\S+)"
    r"|(?P<truth>true|false|yes|no)"
    r"|(?P<nothing>\W*|n/?a|none|null|nan|tbd|unknown)"
    r"|(?P<code>[^\s\d]*+\d\S*)",
    re.IGNORECASE,
)
_USUAL_NAMES = frozenset(
    """account action address age amount answer assignee author category city code color column
    command comment company contact cost count country customer date day default definition
    department description detail due email end event example feature field file group host id item
    key label language level link location login meaning message model month name note number
    option owner parameter person phone place price priority product project qty quantity question
    region result role score service setting site size source start state status step subject
    summary tag task team term text time title topic total type unit url user username value
    version website year
    adresse anzahl beschreibung betrag datum land ort preis stadt vorname wert
    nom pays prénom prix titre valeur ville
    apellido ciudad descripción fecha nombre país precio valor
    cidade città descrição descrizione nome preço prezzo
    cena jméno město název nama kota tanggal tên ngày
    город дата имя название описание цена नाम शहर ชื่อ วันที่
    名前 氏名 住所 日付 姓名 名称 城市 日期 이름 날짜 주소""".split()  # noqa: SIM905
)


def evidence(cells: Sequence[str], below: Sequence[Sequence[str]]) -> float:
    """Return how much a row differs from those below it as names do. Above 0 it may be a header."""
    if max(map(len, cells)) > _LONGEST_NAME or not below:
        return -CLEAR
    if (place := next((n for n, c in enumerate(cells) if names_a_secret(c)), None)) is not None:
        return _with_a_secret(cells, place, below)
    columns = ([row[n] for row in below if n < len(row)] for n in range(len(cells)))
    return sum(
        _vote(cell, [each for each in column if _type(each) != "nothing"])
        for cell, column in zip(cells, columns, strict=True)
        if _type(cell) != "nothing"
    )


def _with_a_secret(cells: Sequence[str], place: int, below: Sequence[Sequence[str]]) -> float:
    """A header that is missed lets a column of secrets in; a false one, the value beside a key."""
    beside = "".join(cells[place + 1 : place + 2])
    if _is_usual(beside) or names_a_secret(beside):
        return CLEAR + len(cells)
    if beside and not (place and re.fullmatch(r"[^\W\d]+(?: \w+)*", beside)):
        return -CLEAR
    if any(map(_is_usual, cells)):
        return CLEAR + sum(map(_is_usual, cells))
    has_keys = any(names_a_secret(cell) for row in below for cell in row[place : place + 1])
    return -CLEAR if beside and has_keys else 1


def has_numbers(cells: Sequence[str]) -> bool:
    """Tell whether any cell is a number other than a year."""
    return any(_type(cell) == "number" for cell in cells)


def _vote(cell: str, column: Sequence[str]) -> float:
    if not column:
        return float(_is_usual(cell))
    own, types = _type(cell), Counter(map(_type, column))
    if cell in column or (own != "text" and types[own] >= len(column) / 2):
        return -2
    if own in ("number", "address"):
        return -1
    is_typed = types["text"] <= (1 - _MOSTLY) * len(column)
    is_usual = _is_usual(cell) and sum(map(_is_usual, column)) < len(column) / 2
    return 1.5 * is_typed + (is_usual or (not is_typed and _stands_apart(cell, column)))


def _stands_apart(cell: str, column: Sequence[str]) -> bool:
    """By its case, by being short, or above a few values that repeat."""
    return (
        (cell[0].islower() and all(each[0].isupper() for each in column))
        or (cell.isupper() and len(cell) > 3 and not any(map(str.isupper, column)))
        or all(len(each) > max(3 * len(cell), 20) for each in column)
        or len(set(column)) <= len(column) / 3
    )


@lru_cache(maxsize=2_048)
def _type(cell: str) -> str:
    found = _TYPES.fullmatch(cell[:_LONGEST_NAME])
    return (found and found.lastgroup) or "text"


def _is_usual(cell: str) -> bool:
    words = re.findall(r"[^\s_.:()-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:60]).lower())
    return 0 < len(words) <= 3 and bool({words[-1], words[-1].removesuffix("s")} & _USUAL_NAMES)
