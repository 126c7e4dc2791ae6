"""What still holds: changes said in passing, conflicts and `check`, with the real models."""

import pytest
from exported import save
from support import texts

from ebbing import InputError, Memory, NotFoundError, Turn


def say(memory, text, at, **fields):
    return memory.capture([Turn(text, at=at, conversation=at, **fields)])[0]


def holds(memory, record):
    found = memory.get(record.id)
    return not (found.valid_to or found.outdated)


@pytest.fixture
def moved(memory):
    old = say(memory, "CI runs on Jenkins", "2025-01-10")
    new = say(memory, "We moved CI to Buildkite", "2025-06-10")
    assert memory.sleep().replaced == 1
    return old, new


def test_the_current_fact_leads_and_the_old_one_is_its_anti_hit(memory, moved):
    old, new = moved
    assert (memory.get(old.id).replaced_by, memory.get(old.id).valid_to) == (new.id, new.at)
    for cue in ("where does CI run?", "CI runs on Jenkins"):
        result = memory.recall(cue)
        assert (texts(result.hits), texts(result.anti_hits)) == ([new.text], [old.text])
    pack = memory.pack("Fix the failing Jenkins CI job")
    assert new.text in pack
    assert old.text not in pack


def test_the_old_wording_is_found_by_asking_about_the_past(memory, moved):
    assert memory.recall("what did we use for CI before?").hits[0].id == moved[0].id
    assert texts(memory.recall("CI", as_of="2025-03-01").hits) == [moved[0].text]


def test_a_wrong_retirement_is_undone_and_never_redone(memory, moved):
    assert memory.reinstate(moved[0].id).valid_to is None
    say(memory, "The office has a new coffee machine", "2025-07-01")
    assert memory.sleep().replaced == 0
    assert holds(memory, moved[0])
    with pytest.raises(InputError, match="not replaced"):
        memory.reinstate(moved[0].id)


@pytest.mark.pitfall(21)
def test_event_time_decides_and_another_attribute_is_left_alone(memory):
    billing = memory.remember("Mira owns billing", at="2025-01-01")
    search = memory.remember("Mira owns search", at="2025-02-01")
    new = memory.remember("CI now runs on Buildkite", at="2025-06-10")
    old = memory.remember("CI runs on Jenkins", at="2025-01-10")
    memory.sleep()
    assert [holds(memory, each) for each in (billing, search, new, old)] == [1, 1, 1, 0]
    found = memory.recall("where does CI run?")
    assert (found.hits[0].id, [each.id for each in found.anti_hits]) == (new.id, [old.id])
    assert memory.recall("CI", as_of="2025-03-01").hits[0].id == old.id


@pytest.mark.parametrize(
    ("later", "role"),
    [
        ("Should we move CI to Buildkite?", "user"),
        ("Let's say we moved CI to Buildkite, how do I cache builds?", "user"),
        ("So if we moved CI to Buildkite, how would I cache builds?", "user"),
        ("After we switch CI to Buildkite, how do I cache builds?", "user"),
        ("We plan to move CI to Buildkite next year.", "user"),
        ("It looks like you moved CI to Buildkite.", "assistant"),
        ("CI still runs on Jenkins.", "user"),
        ("The docs build moved to Netlify.", "user"),
    ],
)
def test_a_question_a_plan_or_a_guess_retires_nothing(memory, later, role):
    old = say(memory, "CI runs on Jenkins", "2025-01-10")
    say(memory, later, "2025-06-10", role=role)
    memory.sleep()
    assert holds(memory, old)


def test_what_a_question_tells_before_it_asks_counts(memory):
    old = say(memory, "CI runs on Jenkins", "2025-01-10")
    say(memory, "We moved CI to Buildkite, so how do I cache builds there?", "2025-06-10")
    memory.sleep()
    assert not holds(memory, old)


@pytest.mark.parametrize("has_it", [True, False])
def test_the_large_model_sees_a_change_that_is_only_implied(monkeypatch, has_it):
    monkeypatch.setenv("EBBING_LARGE_MODEL", str(has_it).lower())
    with Memory() as memory:
        old = say(memory, "Invoice PDFs are rendered by wkhtmltopdf.", "2025-01-10")
        later = (
            "Can you fix the page breaks on the invoice PDFs? "
            "They've been off ever since we swapped the renderer for WeasyPrint."
        )
        say(memory, later, "2025-06-10")
        memory.sleep()
        assert holds(memory, old) != has_it


def test_one_outdated_sentence_does_not_retire_a_long_turn(memory):
    old = say(
        memory, "Staging uses port 8100. Backups run nightly to the Oslo bucket.", "2025-01-10"
    )
    new = say(memory, "Staging now uses port 8300.", "2025-06-10")
    memory.sleep()
    found = memory.get(old.id)
    assert found.valid_to is None
    assert [old.text[slice(*each.span)] for each in found.outdated] == ["Staging uses port 8100."]
    assert memory.recall("staging port 8100").hits[0].id == new.id
    assert memory.recall("where do backups go?").hits[0].id == old.id
    assert "8100" not in memory.pack("Restore last night's backup from the bucket to staging")


def test_a_change_in_one_project_leaves_another_alone(memory):
    with Memory(project="shop") as shop, Memory(project="blog") as blog:
        old = say(shop, "CI runs on Jenkins", "2025-01-10")
        say(blog, "We moved CI to Buildkite", "2025-06-10")
    memory.sleep()
    assert holds(memory, old)


def test_one_persons_news_does_not_retire_anothers(memory):
    old = say(memory, "I live in Porto", "2025-01-10", speaker="Ana")
    say(memory, "I moved to Berlin last week", "2025-06-10", speaker="Ben")
    memory.sleep()
    assert holds(memory, old)


@pytest.fixture
def disputed(memory):
    old = memory.remember("Staging uses port 8100", at="2025-01-10")
    new = memory.remember(
        "Staging now uses port 8300", at="2025-06-10", epistemic_status="estimate"
    )
    assert memory.sleep().conflicts == 1
    return old, new


def dispute(project, number):
    """An export's lines for two notes that are at odds."""
    one, other = f"{2 * number:032x}", f"{2 * number + 1:032x}"
    line = {"ebbing": 1, "kind": "note", "at": "2025-01-10T00:00Z", "project": project}
    links = [{"type": "conflicts", "target": one}]
    yield line | {"id": one, "text": f"Flag {number} is on"}
    yield line | {"id": other, "text": f"Flag {number} is off", "links": links}


def test_a_running_program_sees_a_conflict_come_and_end_as_a_new_one_would(no_model, tmp_path):
    def seen(memory):
        result = memory.recall("flag is on")
        return texts(result.hits), texts(result.anti_hits)

    on, off = dispute(None, 1)
    with Memory() as running:
        for step in (
            lambda: running.import_(save([off], tmp_path / "first.jsonl")),
            lambda: running.import_(save([on], tmp_path / "second.jsonl")),
            lambda: running.correct(off["id"], "Flag 1 is gone"),
            lambda: running.history.revert(running.history.log()[0].id),
            lambda: running.review.settle(on["id"], both=True),
        ):
            before = seen(running)
            step()
            with Memory() as new:
                assert before != seen(running) == seen(new)


def test_a_pin_leaves_the_order_of_anti_hits_as_a_new_program_has_it(no_model, memory, tmp_path):
    lines = [next(dispute(None, number)) for number in range(3)]
    lines[2]["links"] = [{"type": "conflicts", "target": line["id"]} for line in lines[:2]]
    lines[2]["text"] = "Every flag is off"
    memory.import_(save(lines, tmp_path / "disputes.jsonl"))
    memory.recall("flag")
    memory.pin(lines[0]["id"])
    with Memory() as new:
        found = [texts(each.recall("every", limit=1).anti_hits) for each in (memory, new)]
    assert found == [["Flag 0 is on", "Flag 1 is on"]] * 2


def test_another_projects_conflicts_crowd_out_no_question(no_model, memory, tmp_path):
    lines = [line for n in range(101) for line in dispute("blog" if n else "shop", n)]
    memory.import_(save(lines, tmp_path / "disputes.jsonl"))
    with Memory(project="shop") as shop:
        assert "Flag 0 is off" in shop.packs.start("c")


def test_what_is_uncertain_is_flagged_and_the_user_settles_it(memory, disputed):
    old, new = disputed
    (conflict,) = memory.review.conflicts()
    assert (conflict.earlier.id, conflict.later.id) == (old.id, new.id)
    assert memory.get(old.id).conflicts_with == (new.id,)
    assert "disputed" in memory.pack("Deploy this branch to staging")
    memory.review.settle(new.id)
    assert (memory.review.conflicts(), memory.get(old.id).replaced_by) == ([], new.id)
    with pytest.raises(NotFoundError, match="no conflict"):
        memory.review.settle(new.id)


def test_both_sides_of_a_conflict_can_be_kept(memory, disputed):
    memory.review.settle(disputed[0].id, both=True)
    assert memory.sleep().conflicts == memory.stats().conflicts == 0
    assert all(holds(memory, each) for each in disputed)


def test_a_less_trusted_agent_cannot_retire_and_ranks_lower(monkeypatch):
    monkeypatch.setenv("EBBING_AGENT_TRUST", "scraper=0.1")
    with Memory(agent="builder") as builder, Memory(agent="scraper") as scraper:
        old = builder.remember("Staging uses port 8100", at="2025-01-10")
        new = scraper.remember("Staging now uses port 8300", at="2025-06-10")
        assert builder.sleep().conflicts == 1
        assert [hit.id for hit in builder.recall("staging port").hits] == [old.id, new.id]
        assert builder.recall("staging port", agent="scraper").hits[0].why["distrusted"] < 0


def test_check_gives_four_verdicts_with_evidence_even_before_a_sleep(memory):
    old = say(memory, "Staging uses port 8100", "2025-01-10")
    new = say(memory, "Staging now uses port 8300", "2025-06-10")
    diet = say(memory, "I never eat meat or fish", "2025-02-01")
    for _ in range(2):
        for claim, verdict, evidence in (
            ("Staging is on 8300", "supported", [new.id]),
            ("Staging is on 8100", "outdated", [new.id, old.id]),
            ("I eat fish", "contradicted", [diet.id]),
            ("Production uses port 8300", "unknown", []),
        ):
            checked = memory.check(claim)
            ids = [each.id for each in checked.evidence][: len(evidence) or None]
            assert (checked.verdict, ids) == (verdict, evidence)
        memory.sleep()
    assert memory.check("Staging is on 8100", as_of="2025-03-01").verdict == "supported"
    assert memory.check("Staging uses port 8030").verdict != "supported"
    with pytest.raises(InputError, match="no claim"):
        memory.check(" ")


def test_without_models_sleep_and_check_say_so_and_catch_up_later(
    no_model, monkeypatch, model_cache
):
    with Memory() as memory:
        say(memory, "CI runs on Jenkins", "2025-01-10")
        say(memory, "We moved CI to Buildkite", "2025-06-10")
        assert "revise" in memory.sleep().skipped
        assert memory.check("CI is on Buildkite").degraded == "model_unavailable"
        monkeypatch.setenv("HF_HUB_CACHE", str(model_cache))
        slept = memory.sleep()
        assert (slept.embedded, slept.replaced, slept.skipped) == (2, 1, ())
