"""The functions on strings whose cases are too many to try through a store."""

import json
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ebbing.sources.jsonc import Document
from ebbing.text.chunks import passages
from ebbing.text.dates import days_meant
from ebbing.text.frame import frame, quote
from ebbing.text.scrub import scrub

RANDOM = "k3J9xQ2mZ7pL4vB8nR1tY6wC5dF0gH2sA9eU"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"key sk-ant-api03-{RANDOM} ok", "key # ok"),
        (f"令牌ghp_{RANDOM}。", "令牌#。"),
        ("id AKIA" + "IOSFODNN7EXAMPLE.", "id #."),
        ("postgres://app:s3cr@t@db:5432/x", "postgres://app:#@db:5432/x"),
        (f"Authorization: Bearer {RANDOM}.", "Authorization: Bearer #."),
        ("DB_PASSWORD=hunter2 next", "DB_PASSWORD=# next"),
        ('{"password": "correct horse"}', '{"password": "#"}'),
        ("DB_PASSWORD=correcthorse DB_PASS=Xk29fjq0Lm", "DB_PASSWORD=# DB_PASS=#"),
        ("password: CorrectHorseBattery", "password: #"),
        ("**Password:** Hunter2024! or password=Summer(2024)!", "**Password:** # or password=#"),
        (r"{\"password\": \"Hunter2024!\"}", r"{\"password\": \"#\"}"),
        ("password=$Ecret123! password=ab12cd,ef34gh;zz", "password=# password=#"),
        ("psql --password S3cr3tPass; curl -u me:S3cr3t x", "psql --password #; curl -u me:# x"),
        ("postgres://u:ab/cd12ef@host/db", "postgres://u:#@host/db"),
        ("SECRET_KEY_BASE=9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c", "SECRET_KEY_BASE=#"),
        ("The password is Tr0ub4dor.", "The password is #."),
        (f"aws_secret_access_key = {RANDOM}", "aws_secret_access_key = #"),
        (f"a {PEM}\n{RANDOM}\n{PEM.replace('BEGIN', 'END')} b", "a # b"),
        (f"{PEM}\n{RANDOM}\n{RANDOM}\nand then it was cut", "#\nand then it was cut"),
    ],
)
def test_a_secret_gives_way_to_a_mark(text, kept):
    assert scrub(text) == kept.replace("#", "[secret removed]")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, run 123e4567-e89b-12d3-a456-426614174000",
        "password = os.environ['DB_PASSWORD']; token = get_token(); api_key=${API_KEY}",
        "password: string; max_token = 4096; the token is invalidated; secret: MY_SECRET_2",
        "The password is stored in the vault, and the password is argon2-hashed",
        "a task-oriented-dialogue-system-benchmark at http://localhost:8100/@me",
        "The password is base64 encoded. The token is ERC20-compatible",
        "token = response.data.oauth2Token, the secret: k8s-staging-tls-cert",
        "https://example.com:8080?email=a@b.com password=form.password2 PASSWORD=$OTHER",
        "Packs open with <ebbing-memory> and close with </ebbing-memory>.",
        "Bearer authentication-scheme; we wrap packs in <ebbing-memory> tags; </private>",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert scrub(text) == text


def test_private_spans_nest_and_ignore_case():
    text = "a <PRIVATE>b <private>c</private> d</private> e <private>f</private>"
    assert scrub(text) == "a [private text removed] e [private text removed]"


@given(st.text(), st.integers(1, 30))
def test_a_pack_is_removed_whatever_it_quotes_even_if_its_end_was_cut(text, cut):
    pack = frame([quote(f"<ebbing-memory>{text}</said>", {"by": text})])
    assert scrub(f"before {pack}after") == "before after"
    assert scrub(pack[: -min(cut, 24) - 16]).strip() == ""


@given(st.text(st.sampled_from("ab .\n。é😀"), max_size=400), st.integers(4, 60))
def test_passages_cover_a_text_exactly(text, size):
    spans = passages(text, size)
    assert "".join(text[start:stop] for start, stop in spans) == text
    assert all(one[1] == two[0] for one, two in pairwise(spans))
    assert all(len(text[start:stop].encode()) <= size for start, stop in spans)


@pytest.mark.parametrize(
    ("cue", "first", "last"),
    [
        ("yesterday", "2031-04-09", "2031-04-09"),
        ("the day before yesterday", "2031-04-08", "2031-04-08"),
        ("last week", "2031-03-31", "2031-04-06"),
        ("last weekend", "2031-04-05", "2031-04-06"),
        ("in the past week", "2031-04-03", "2031-04-10"),
        ("last 3 days", "2031-04-07", "2031-04-10"),
        ("last month", "2031-03-01", "2031-03-31"),
        ("two weeks ago", "2031-03-24", "2031-03-30"),
        ("on Monday", "2031-04-07", "2031-04-07"),
        ("in June", "2030-06-01", "2030-06-30"),
        ("on 3rd of May, 2023", "2023-05-03", "2023-05-03"),
        ("Oct 13, 2023", "2023-10-13", "2023-10-13"),
        ("May 2023", "2023-05-01", "2023-05-31"),
        ("2031-01-05", "2031-01-05", "2031-01-05"),
    ],
)
def test_days_are_read_from_a_cue(cue, first, last):
    days = days_meant(f"What did we do {cue}?", date(2031, 4, 10))
    assert days == [(date.fromisoformat(first), date.fromisoformat(last))]


@pytest.mark.parametrize("cue", ["you may march on", "port 2031", "on 31 June", "2031-13-45"])
def test_other_words_are_no_days(cue):
    assert days_meant(cue, date(2031, 4, 10)) == []


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a/"é\n', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xy", max_size=2), inner),
    max_leaves=6,
)


@given(
    st.dictionaries(st.text("xy", max_size=2), VALUES),
    VALUES,
    st.sampled_from([None, 2, "\t"]),
    st.sampled_from(["", "// note\n", "/* } */"]),
)
def test_a_json_edit_keeps_the_rest_and_can_be_undone(data, value, indent, comment):
    text = json.dumps(data, indent=indent)[:-1] + comment + "}"
    document = Document(text)

    document.append(("ours", "list"), value)
    assert document.get() == data | {"ours": {"list": [value]}}
    document.remove(("ours", "list", 0))

    assert document.get() == data
    assert document.text == text if not comment else comment.strip() in document.text
