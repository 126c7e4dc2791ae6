"""What matters: affect, feedback, recency, zoom, order, completion and fading."""

from datetime import UTC, datetime, timedelta

import pytest
from support import texts

from ebbing import InputError, Memory, Turn


def test_affect_is_read_from_the_text_and_mass_can_be_favoured(memory):
    loss = memory.remember("Disaster: the production database was wiped and we lost customer data")
    routine = memory.remember("Renamed a column alias in the database query")
    joy = memory.remember("I got the job, I'm so happy!")
    bad, dull, good = (memory.affect(each.id) for each in (loss, routine, joy))
    assert bad.valence < -0.2 < dull.valence < 0.3 < good.valence
    assert bad.mass > dull.mass
    assert bad.arousal > dull.arousal
    why = {hit.id: hit.why for hit in memory.recall("database", favour=["mass"]).hits}
    assert why[loss.id]["mass"] > why[routine.id]["mass"]


@pytest.mark.parametrize(("good", "bad"), [("positive", "negative"), ("success", "failure")])
def test_feedback_and_outcomes_move_the_rank(memory, good, bad):
    for city in ("Oslo", "Riga"):
        memory.remember(f"A backup server is in {city}")
    first, last = memory.recall("backup server").hits
    memory.feedback(last.id, good)
    assert memory.recall("backup server").hits[0].id == last.id
    for _ in range(3):
        memory.feedback([last.id], bad)
    assert memory.recall("backup server").hits[0].id == first.id


def test_the_weight_on_recency_follows_the_cues_intent(memory):
    memory.remember(
        "We had an outage of the billing service", at=datetime.now(UTC) - timedelta(300)
    )
    new = memory.remember("Billing had a short outage at noon")
    weights = [
        next(h for h in memory.recall(cue, **more).hits if h.id == new.id).why.get("recent", 0)
        for cue, more in (
            ("list all the billing outages", {}),
            ("how to fix a billing outage", {}),
            ("billing outage", {}),
            ("latest billing outage", {}),
            ("billing outage", {"recency": 1}),
        )
    ]
    assert weights == sorted(set(weights))
    assert memory.recall("latest billing outage").hits[0].id == new.id


def test_zoom_levels_grow_to_the_verbatim_text(memory):
    text = "We talked at length about many things. " * 9 + "The zebra crossing gets new paint. " * 9
    memory.remember(text)
    levels = ("orbital", "medium", "detailed", "full")
    hits = [memory.recall("zebra crossing", zoom=level).hits[0] for level in levels]
    sizes = [len(hit.excerpt) for hit in hits]
    assert (sizes == sorted(set(sizes)), hits[-1].excerpt, hits[0].text) == (True, text, text)
    assert all("zebra" in hit.excerpt and hit.excerpt.strip("… ") in text for hit in hits)


def test_the_best_can_stand_at_both_ends(hobbies):
    best = texts(hobbies.recall("sourdough", limit=5).hits)
    ends = texts(hobbies.recall("sourdough", limit=5, order="ends").hits)
    assert [best.index(text) + 1 for text in ends] == [1, 3, 5, 4, 2]


@pytest.mark.parametrize("bad", [{"zoom": "x"}, {"order": "x"}, {"favour": ["x"]}, {"recency": 3}])
def test_a_bad_option_is_refused(memory, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        memory.recall("anything", **bad)


def test_a_fragment_is_completed_or_not_at_all(hobbies):
    assert hobbies.complete("starter … rye flour … morning").text.startswith("I feed my sourdough")
    assert hobbies.complete("sourdough pancakes with maple syrup") is None


def test_only_idle_remarks_fade_and_a_rescue_is_for_good(monkeypatch):
    with Memory() as memory:
        said = (
            "Thanks, talk later",
            "Good morning to you",
            "My passport number ends in 4471",
            "yes go ahead",
        )
        idle, pinned, fact, _ = memory.capture([Turn(t, at="2020-01-01") for t in said])
        memory.pin(pinned.id)
        assert memory.sleep().faded == 0
    monkeypatch.setenv("EBBING_FADE_AFTER", "0.0000001")
    with Memory() as memory:
        assert memory.sleep().faded == 2
        assert {hit.id for hit in memory.recall("talk later").hits} == {pinned.id, fact.id}
        assert memory.search("talk later")[0].faded
        assert memory.recall("talk later", faded=True).hits[0].id == idle.id
        memory.rescue(idle.id)
        memory.sleep()
        assert memory.recall("talk later").hits[0].id == idle.id
        memory.fade(fact.id)
        assert memory.pack("What does my passport number end in?") == ""
