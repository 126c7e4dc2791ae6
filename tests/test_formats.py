"""One contract for every format, and files as people really save them."""

import zipfile

import docx
import openpyxl
import pptx
import pytest

from ebbing import InputError
from ebbing.sources.formats import FORMATS

FACT = "The ferry to Lisbon leaves from pier nine"
OTHER = "Backups are written to the Oslo bucket"


def text_file(template):
    return lambda path: path.write_text(template.format(FACT=FACT, OTHER=OTHER), "utf-8")


def write_pdf(path, pages=(OTHER, FACT), trailer=""):
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        stream = f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF")


def write_docx(path):
    document = docx.Document()
    document.add_paragraph(OTHER)
    document.add_heading("Travel")
    document.add_paragraph(FACT)
    document.save(path)


def write_pptx(path):
    deck = pptx.Presentation()
    for title, notes in (("Storage", OTHER), ("Travel", FACT)):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.notes_slide.notes_text_frame.text = notes
    deck.save(path)


def write_xlsx(path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Plans")
    for row in (["Our plans"], [], ["topic", "note"], ["storage", OTHER], ["travel", FACT]):
        sheet.append(row)
    workbook.save(path)


def write_epub(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="book/all.opf"/></c>')
        book.writestr(
            "book/all.opf",
            '<p><item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
            '<itemref idref="z"/><itemref idref="a"/></p>',
        )
        book.writestr("book/a b.xhtml", f"<html><head><title/></head><p>{FACT}</p></html>")
        book.writestr("book/z.xhtml", f"<title>{FACT}</title><p>{OTHER}</p>")


SAMPLES = {
    "txt": (text_file("{OTHER}\n\n{FACT}\n"), "line 3"),
    "md": (text_file("# Storage\n\n{OTHER}\n\n# Travel\n\n{FACT}\n"), "lines 5-7"),
    "rst": (text_file("Storage\n=======\n\n{OTHER}\n\nTravel\n======\n{FACT}\n"), "lines 6-8"),
    "tex": (text_file("\\begin{{document}}\n{OTHER}\n\\section{{Travel}}\n{FACT}\n"), "lines 3-4"),
    "bib": (
        text_file("@book{{a, title={{{OTHER}}}}}\n@book{{b,\n title={{{FACT}}}}}"),
        "lines 2-3",
    ),
    "csv": (text_file("topic,note\nstorage,{OTHER}\ntravel,{FACT}\n"), "line 3"),
    "html": (
        text_file("<p>{OTHER}</p><script>x</script>\n<h1>Travel</h1>\n<p>{FACT}"),
        "lines 2-3",
    ),
    "xml": (text_file("<a>\n<n><t>{OTHER}</t></n>\n<n id='2'><t>{FACT}</t></n></a>"), "line 3"),
    "py": (text_file("def a():\n    '{OTHER}'\n\n\n# {FACT}\ndef b():\n    pass\n"), "lines 5-7"),
    "jsonl": (text_file('{{"t": "{OTHER}"}}\n{{"t": "{FACT}"}}\n'), "line 2"),
    "ipynb": (
        text_file('{{"cells": [{{"source": "{OTHER}"}}, {{"source": ["{FACT}"]}}]}}'),
        "cell 2",
    ),
    "rtf": (text_file("{{\\rtf1\\ansi {FACT}\\par}}"), None),
    "pdf": (write_pdf, "page 2"),
    "docx": (write_docx, None),
    "pptx": (write_pptx, "slide 2"),
    "xlsx": (write_xlsx, "sheet Plans, row 5"),
    "epub": (write_epub, "chapter 2"),
}


def test_every_format_has_a_sample():
    covered = {FORMATS.get(f".{extension}") for extension in SAMPLES}
    assert set(FORMATS.values()) - covered == {"image", "audio"}  # see test_media.py


@pytest.mark.parametrize("extension", SAMPLES)
def test_a_hit_is_one_passage_and_says_where_it_came_from(memory, tmp_path, extension):
    write, location = SAMPLES[extension]
    write(path := tmp_path / f"Zoë's notes.{extension.upper()}")

    (read,) = memory.ingest(path).read

    hit = memory.recall("where does the boat depart?").hits[0]
    assert (FACT in hit.text, OTHER in hit.text, read.found) == (True, False, True)
    assert (hit.source, hit.location, hit.trust) == (str(path), location, "document")
    write(path)
    assert (memory.ingest(path).added, memory.stats().records) == (0, read.added)


@pytest.mark.parametrize("extension", ["pdf", "docx", "pptx", "xlsx", "epub", "xml", "rtf"])
def test_a_damaged_file_is_named_and_stops_no_other(memory, tmp_path, extension):
    (folder := tmp_path / "docs").mkdir()
    SAMPLES[extension][0](path := folder / f"a.{extension}")
    path.write_bytes(path.read_bytes()[3:40])
    (folder / "b.txt").write_text(FACT)
    report = memory.ingest(folder)
    assert ([each.path for each in report.failed], report.added) == ([str(path)], 1)
    with pytest.raises(InputError, match=r"damaged|not well-formed"):
        memory.ingest(path)


def write_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 30_000_000)


def write_sparse(path):
    with path.open("wb") as file:
        file.write(b"words " * 1_000)
        file.truncate(2_000_000_000)


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.pdf", lambda path: write_pdf(path, trailer=LOCK), "encrypted"),
        ("a.xlsx", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(99)), "encrypted"),
        ("a.docx", write_bomb, "unpack"),
        ("a.txt", write_sparse, "larger than"),
        ("a.xml", text_file("<a>" * 5_000 + "</a>" * 5_000), "nested"),
        ("a.html", text_file("<div>" * 50_000 + "x"), "nested"),
    ],
)
def test_a_refusal_names_its_cause(memory, tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        memory.ingest(tmp_path / name)


TABLE = "name,city,fee\nZoë,Besançon,12\nJosé,São Paulo,7\n"


@pytest.mark.parametrize(
    "content",
    [
        *(TABLE.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        TABLE.replace("\n", "\r\n").encode(),
        TABLE.replace(",", ";").encode(),
        TABLE.replace(",", "\t").encode(),
        ("sep=;\n" + TABLE.replace(",", ";")).encode(),
        ("Fees for 2031,,\n\n" + TABLE.replace("12\n", "12\n,,\n\n")).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(memory, tmp_path, content):
    (tmp_path / "fees.csv").write_bytes(content)
    memory.ingest(tmp_path / "fees.csv")
    assert [line["text"] for line in memory.export()][-2:] == [
        "name: Zoë; city: Besançon; fee: 12",
        "name: José; city: São Paulo; fee: 7",
    ]


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Le café coûte 5 € à Besançon.", "cp1252"),
        ("Сервер работает на порту 8100", "cp1251"),
        ("Příliš žluťoučký kůň úpěl ódy", "cp1250"),
        ("サーバーはポート8100で動作しています", "cp932"),
    ],
)
def test_other_code_pages_are_recognised(memory, tmp_path, text, codec):
    (tmp_path / "note.txt").write_text(text, codec)
    memory.ingest(tmp_path / "note.txt")
    assert memory.recent()[0].text == text


def test_settings_in_a_windows_code_page_are_read(ebbing, home):
    home.mkdir()
    (home / "config.toml").write_text('# für später\r\nfacts_categories = "café"\r\n', "cp1252")
    assert ebbing("config", "get", "facts_categories") == "café\n"


def test_a_private_span_or_a_key_over_several_passages_is_left_out(memory, tmp_path):
    key = "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nocelot\n\n-----END PGP PRIVATE KEY BLOCK-----"
    text = f"{OTHER}\n\n<private>\n\n# Ocelot\n\nocelot\n\n</private>\n\n{key}\n\n{FACT}"
    (tmp_path / "a.md").write_text(text)
    memory.ingest(tmp_path / "a.md")
    assert "ocelot" not in str(list(memory.export())).lower()
    assert memory.recall("ferry").hits[0].location == "line 17"
