"""Cues as people write them, and the options that shape a result."""

import pytest
from support import texts

from ebbing import Memory, Turn

NOW = "2031-04-10T15:00+00:00"


def first(memory, cue, **options):
    return memory.recall(cue, now=NOW, **options).hits[0].text


@pytest.fixture(params=["with the model", "by words alone"])
def either(request):
    if request.param == "by words alone":
        request.getfixturevalue("no_model")
    with Memory() as memory:
        yield memory


@pytest.mark.parametrize(
    ("cue", "wanted"),
    [
        ("parse_config", "parse_config() drops comments"),
        ("parseConfig", "parse_config() drops comments"),
        ("ERR_4412", "ERR_4412 means the lock is stale"),
        ("what is in src/api/app.py?", "The routes are in src/api/app.py"),
        ("retry budget", "maxRetryBudget is five"),
        ('who said "config first, then parse"', "Config first, then parse, always"),
        ("kubernets upgarde", "The Kubernetes upgrade is on hold"),
    ],
)
def test_identifiers_quotations_and_typos_find_their_record(either, cue, wanted):
    look_alikes = [
        "We parse the config at start-up",
        "Parse first, then config",
        "ERR_4421 means the lock is lost",
        "The routes were in api/src/app.py",
        "The cabinets are upstairs",
    ]
    either.capture([Turn(text) for text in (wanted, *look_alikes)])
    assert first(either, cue) == wanted


@pytest.mark.parametrize(
    ("cue", "day"),
    [("last week", "2031-04-02"), ("in February", "2031-02-14"), ("on 9 April", "2031-04-09")],
)
def test_a_date_picks_among_like_records(either, cue, day):
    days = ("2031-02-14", "2031-03-20", "2031-04-02", "2031-04-09")
    either.capture([Turn("We fixed a flaky test", at=f"{each}T12:00+00:00") for each in days])
    assert str(either.recall(f"what did we fix {cue}?", now=NOW).hits[0].at.date()) == day


@pytest.mark.parametrize(("side", "wanted"), [("before", "MySQL"), ("after", "Postgres")])
def test_an_event_divides_time(memory, side, wanted):
    memory.remember("Our database is MySQL", at="2031-01-05")
    memory.remember("The migration went through last night", at="2031-02-05")
    memory.remember("Our database is Postgres", at="2031-03-05")
    hits = texts(memory.recall(f"which database did we have {side} the migration?").hits)
    assert wanted in next(text for text in hits if "database" in text)


def test_a_name_finds_what_that_person_said_and_notes_about_them(memory):
    said = {"Mira": "I started pottery classes", "Tom": "Mira, I started boxing classes"}
    memory.capture([Turn(text, speaker=name, conversation="c") for name, text in said.items()])
    memory.remember("Mira owns the billing service")
    assert first(memory, "which classes did Mira start?") == said["Mira"]
    assert first(memory, "what does Mira own?") == "Mira owns the billing service"


def test_a_remark_in_passing_is_found_and_its_span_points_at_it(memory):
    text = (
        "Can you suggest a good way to structure my quarterly sales presentation for the board? "
        "By the way, my beagle finally came home from the vet yesterday and seems fine. "
        "I would like about ten slides with charts of revenue by region."
    )
    memory.capture([Turn(text), Turn("The board meets in the large room")])
    hit = memory.recall("how is my dog doing?").hits[0]
    assert hit.text[slice(*hit.span)].startswith("By the way")


def test_an_answer_that_is_spread_over_conversations_comes_from_each(memory):
    talk = [
        Turn(f"The trip to Lisbon, day {n}: we walked a lot", conversation="a") for n in range(30)
    ]
    others = [Turn(f"I took a trip to {city}", conversation=city) for city in ("Oslo", "Kyoto")]
    memory.capture(talk + others)
    assert {hit.conversation for hit in memory.recall("which trips did I take?").hits} == {
        "a",
        "Oslo",
        "Kyoto",
    }


@pytest.mark.parametrize(
    "cue", ["", "?!…", "port " * 200_000, "a" * 10**6, "a.b/" * 250_000], ids=len
)
def test_an_empty_or_a_huge_cue_is_no_error(memory, cue):
    memory.remember("Staging uses port 8100")
    assert bool(memory.recall(cue).hits) == (len(cue) > 10)
    assert memory.pack(cue).count("<said") <= 1


def test_the_turns_around_a_hit_come_on_request(memory, ebbing):
    said = ["one", "two", "the heron stood still", "four"]
    memory.capture([Turn(text, conversation="c") for text in said])
    (hit,) = memory.recall("heron", limit=1, around=2).hits
    assert (texts(hit.before), texts(hit.after)) == (["one", "two"], ["four"])
    assert memory.recall("heron").hits[0].before == ()
    assert "user: two" in ebbing("recall", "heron", "-n", 1, "--around", 1)


@pytest.mark.parametrize(
    ("option", "value", "count"), [("limit", 3, 3), ("tokens", 14, 2), ("min_similarity", 0.4, 2)]
)
def test_a_count_a_budget_and_a_threshold_work_as_options_and_as_settings(
    memory, monkeypatch, option, value, count
):
    notes = ["Staging uses port 8100", "Staging ran on port 80", "The cat is called Miso " * 9]
    memory.capture([Turn(text) for text in (*notes, "Lunch is served at noon")])
    cue = "which port is staging on?"
    assert len(memory.recall(cue).hits) == 4
    assert len(memory.recall(cue, **{option: value}).hits) == count
    monkeypatch.setenv(f"EBBING_RECALL_{option.upper()}", str(value))
    with Memory() as changed:
        assert len(changed.recall(cue).hits) == count


def test_another_project_or_all_can_be_searched(memory):
    for project in ("api", "web"):
        with Memory(project=project) as own:
            own.remember(f"The {project} deploys on Tuesdays")
    assert texts(memory.recall("deploys", project="web").hits) == ["The web deploys on Tuesdays"]
    assert len(memory.recall("deploys", all_projects=True).hits) == 2


def test_an_index_that_grew_by_many_writes_ranks_as_a_fresh_one(memory):
    for number in range(40):
        turn = Turn(
            f"Note {number} is on topic{number % 7}. " * (1 + number % 5),
            conversation=f"c{number % 3}",
        )
        memory.capture([turn])
        grown = memory.recall("note on topic3", now=NOW).hits
    with Memory() as fresh:
        loaded = fresh.recall("note on topic3", now=NOW).hits
    assert [hit.id for hit in loaded] == [hit.id for hit in grown]


@pytest.mark.parametrize(
    "cue", ["what did we work on yesterday?", "what did we discuss on 9 April?", "2031-04-09"]
)
def test_a_cue_that_only_names_a_day_gets_that_day(either, cue):
    either.remember("Refactored the exporter", at="2031-04-09T12:00+00:00")
    either.remember("We discussed the logo", at="2031-02-01")
    either.remember("I work on the billing team", at="2031-01-05")
    assert first(either, cue) == "Refactored the exporter"


@pytest.mark.parametrize(
    ("cue", "wanted"),
    [("before 1 March 2031", "MySQL"), ("before March", "MySQL"), ("after 10 January", "Postgres")],
)
def test_a_date_divides_time(memory, cue, wanted):
    memory.remember("The database is MySQL", at="2031-01-10T12:00+00:00")
    memory.remember("The database is Postgres", at="2031-03-01T12:00+00:00")
    assert wanted in first(memory, f"what was the database {cue}?")


def test_filters_stay_strict_after_a_correction(memory):
    (old,) = memory.capture([Turn("Staging uses port 8100", conversation="c")])
    new = memory.correct(old.id, "Staging uses port 8300")
    (hit,) = memory.recall("staging port", conversation="c").hits
    assert (hit.id, hit.replaced_by) == (old.id, new.id)
