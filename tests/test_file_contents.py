"""What is stored of a file: no false facts, no lost text and no secrets."""

import base64
import json
import random
import tracemalloc

import docx
import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData

from ebbing.sources import formats
from ebbing.sources.formats.base import File

DATA = base64.b64encode(random.Random(0).randbytes(3_000)).decode()
BEGIN = "-----BEGIN RSA PRIVATE KEY-----"


@pytest.fixture
def stored(memory, tmp_path):
    """Ingest some text, or what has a `save`, and return the passages in order."""

    def ingest(name, content):
        path = tmp_path / name
        path.write_text(content, "utf-8") if isinstance(content, str) else content.save(path)
        memory.ingest(path)
        return [line["text"] for line in memory.export()]

    return ingest


@pytest.mark.parametrize("mention", ["Wrap it in `<private>`.", "```\n<private>\n\nx\n```"])
def test_a_private_tag_in_code_is_only_a_mention(stored, mention):
    text = f"{mention}\n\n<private>ocelot</private>\n\nWe deploy on Tuesdays."
    assert stored("a.md", text) == [mention, "[private text removed]", "We deploy on Tuesdays."]


def test_an_unclosed_private_tag_is_reported_on_every_run(ebbing, user_folder):
    (user_folder / "A.java").write_text("class A {}\n\n/**\n * A <private> field\n */\n\nocelot")
    for _ in range(2):
        assert "Text from line 4 on was withheld" in ebbing("ingest", "A.java")
    assert "ocelot" not in ebbing("export")


def test_a_key_ends_where_its_base64_does(stored):
    functions = [f"def f{number}():\n    return {number}" for number in range(3)]
    text = "\n\n".join([f'HEADER = "{BEGIN}"', *functions, BEGIN, DATA[:64], DATA[64:128], "x = 1"])
    assert stored("a.py", text)[1:] == [*functions, "[secret removed]\n\nx = 1"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "name,url,username,password\nbank,https://a.example,ana,ocelot at home\n"),
        ("a.csv", "Seite;Passwort;Bemerkung\nbank;ocelot;alt\n"),
        ("a.csv", "setting,value\ndb_password,ocelot\napi_key,ocelots\nsite,bank\n"),
        ("a.csv", "setting,value,note\ndb_password,ocelot,old\nsite,bank,new\n"),
        ("a.csv", "db_password,ocelot\nsite,bank\n"),
        ("a.md", "| Site | API key |\n|-|-|\n| bank | ocelot |\n"),
        ("a.html", "<p>bank<table><tr><th>Password:<td>ocelot</table>"),
        ("a.xml", '<bank><add key="ApiKey" value="ocelot"/><add key="a" value="bank"/></bank>'),
        ("a.xml", "<p><id>bank</id><name>db.password</name><value>ocelot</value></p>"),
        (
            "web.config",
            '<bank><add key="ApiKey" value="ocelot"/><password>ocelot</password></bank>',
        ),
        ("a.json", '{"site": "bank", "pass": "ocelot", "auth": "YW5hOlRy0ocelot9="}'),
    ],
)
def test_a_secret_under_or_beside_its_name_is_left_out(stored, name, text):
    kept = str(stored(name, text))
    assert ("ocelot" in kept, "bank" in kept, "[secret removed]" in kept) == (False, True, True)


def html_table(*rows):
    return f"<table><tr>{'<tr>'.join(rows)}</table>"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "test,pass,token\nlogin,yes,the\n", ["test: login; pass: yes; token: the"]),
        ("a.jsonl", json.dumps(["Zoë 😀", "\\u00eb\0"]), [r'["Zoë 😀", "\\u00eb\u0000"]']),
        ("a.json", json.dumps(["Zoë"]), ['["Zoë"]']),
        ("a.json", '{"auth": "oauth2"}', ['{"auth": "oauth2"}']),
        (
            "a.html",
            html_table("<th>Born<td>1815", "<th>Died<td>1852"),
            ["Born: 1815", "Died: 1852"],
        ),
        ("a.md", "| | |\n|-|-|\n|Owner|Mira|\n|Retries|6|", ["Owner; Mira", "Retries; 6"]),
        ("a.md", "|What| | |\n|-|-|-|\n|Sync|yes|no|", ["What: Sync; yes; no"]),
        ("a.csv", "Ana,Porto,31\nBob,Lyon,44\n", ["Ana; Porto; 31", "Bob; Lyon; 44"]),
        ("a.csv", "Ana,Porto\nBob,Lyon\n", ["Ana; Porto", "Bob; Lyon"]),
        ("a.csv", "Report;Q3\nname;city\nAna;Porto\n", ["Report; Q3", "name: Ana; city: Porto"]),
        ("a.csv", "Kiln,2021,2022\nNorth,1,2\n", ["Kiln: North; 2021: 1; 2022: 2"]),
        (
            "a.csv",
            "name,age\nAna,31\n\nBob,away\nCy,20\n",
            ["name: Ana; age: 31", "name: Bob; age: away", "name: Cy; age: 20"],
        ),
        (
            "a.html",
            html_table("<th>A<th>B<th>C", "<td rowspan=2>x<td colspan=2>y", "<td>z<td>w"),
            ["A: x; B: y", "A: x; B: z; C: w"],
        ),
        (
            "a.html",
            html_table("<th rowspan=2>A<th colspan=2>2030", "<th>Q1<th>Q2", "<td>x<td>1<td>2"),
            ["A: x; 2030 Q1: 1; 2030 Q2: 2"],
        ),
        (
            "a.tsv",
            'name\tnote\nAna\t"big\nBob\tok\n',
            ['name: Ana; note: "big', "name: Bob; note: ok"],
        ),
        ("a.csv", 'name,note\nAna,"one,\ntwo"\n', ["name: Ana; note: one, two"]),
        ("a.xml", "<doc>Intro<p>First</p><p>S<b>econd</b></p></doc>", ["doc: Intro First Second"]),
        (
            "a.html",
            "<p>10<sup>6</sup> on the 1<sup>st</sup></html><p>after",
            ["10^6 on the 1st\nafter"],
        ),
        ("a.rtf", r"{\rtf1 One{\footnote a {\b note}} two\par}", ["One two\na note"]),
        (
            "a.md",
            f"![a](data:image/png;base64,{DATA})",
            ["![a](data:image/png;base64,[data removed])"],
        ),
        ("a.txt", "Key:\n" + base64.encodebytes(DATA.encode()).decode(), ["Key:\n[data removed]"]),
        ("a.ipynb", json.dumps({"cells": [{"source": ["f()"], "outputs": [DATA]}]}), ["f()"]),
        ("a.tex", "\\newcommand" + "{a}" * 60 + " % comment", ["% comment"]),
        ("a.tex", "\\newcommand" + "{a}" * 60 + " b", ["\\newcommand" + "{a}" * 60 + " b"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_says_what_it_said(stored, name, text, expected):
    assert stored(name, text) == expected


def test_a_second_table_on_a_sheet_has_its_own_header_and_comments_are_read(stored):
    workbook = openpyxl.Workbook()
    for row in (
        ["Item", "Qty"],
        ["Bolts", 2],
        [],
        ["Nuts", 3],
        [],
        ["Name", "City"],
        ["Ana", "Rome"],
    ):
        workbook.active.append(row)
    workbook.active["A2"].comment = openpyxl.comments.Comment("From Acme", "Ana")
    assert stored("a.xlsx", workbook) == [
        "Item: Bolts; Qty: 2",
        "Item: Nuts; Qty: 3",
        "Name: Ana; City: Rome",
        "From Acme",
    ]


def test_merged_cells_in_word_keep_their_columns_under_a_stated_header(stored):
    document = docx.Document()
    table = document.add_table(3, 3)
    rows = (["Job", "Who", "When"], ["Audit", "", "May"], ["Fix", "Ola", ""])
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    table.rows[0]._tr.get_or_add_trPr().append(docx.oxml.OxmlElement("w:tblHeader"))
    table.cell(1, 0).merge(table.cell(1, 1))
    table.cell(1, 2).merge(table.cell(2, 2))
    assert stored("a.docx", document) == ["Job: Audit; When: May", "Job: Fix; Who: Ola; When: May"]


def test_a_header_of_two_rows_on_a_slide_names_each_column(stored):
    deck = pptx.Presentation()
    table = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(3, 3, 0, 0, 9, 9).table
    texts = ("", "2030", "", "", "Q1", "Q2", "Porto", "1", "2")
    for cell, text in zip(table.iter_cells(), texts, strict=True):
        cell.text = text
    table.cell(0, 1).merge(table.cell(0, 2))
    assert stored("a.pptx", deck) == ["Porto; 2030 Q1: 1; 2030 Q2: 2"]


def test_a_chart_is_read_as_a_table(stored):
    deck, data = pptx.Presentation(), CategoryChartData()
    data.categories = ["Porto", "Lyon"]
    data.add_series("Sales", (1, 2.5))
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(51, 0, 0, 9_999, 9_999, data)
    assert stored("a.pptx", deck) == ["Porto; Sales: 1\nLyon; Sales: 2.5"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.jsonl", f'{{"t": "{"some words " * 280}"}}\n' * 40), ("a.rst", "word " * 40_000 + "\nb")],
    ids=["jsonl", "rst"],
)
def test_long_lines_of_prose_are_read_whole(stored, name, text):
    assert " ".join(stored(name, text)).count("word") == text.count("word")


def test_a_long_markdown_list_is_parsed_in_little_memory(tmp_path):
    (path := tmp_path / "a.md").write_text("- an item")
    formats.read(File(path, None))  # loads the parser
    path.write_text("".join(f"- item {number} is here\n" for number in range(5_000)))
    tracemalloc.start()
    try:
        (block,) = formats.read(File(path, None))
        assert tracemalloc.get_traced_memory()[1] < 25 * len(block.text)
    finally:
        tracemalloc.stop()
