"""The graph, topics, recurring patterns and structural recall."""

import pytest
from support import BAKING, CYCLING, decrypted, texts

from ebbing import InputError, Memory, NotFoundError, Turn
from ebbing.core import clock


def test_topics_have_names_summaries_and_ids_that_last(hobbies):
    topics = hobbies.topics.all()
    bread, bike = (next(t for t in topics if w in t.name.lower()) for w in ("sourdough", "bike"))
    assert (len(topics), bread.size, bike.size) == (2, len(BAKING), len(CYCLING))
    assert [hobbies.get(each).text for each in bread.evidence] == bread.summary
    assert set(texts(hobbies.topics.records("sourdough"))) == set(BAKING)
    assert bread.name in hobbies.packs.start("c1")
    for text in ("My sourdough loaf came out flat", "Sourdough bread keeps for a week"):
        hobbies.remember(text)
    hobbies.sleep()
    assert hobbies.topics.get(bread.id).size == len(BAKING) + 2
    with pytest.raises(NotFoundError, match="ebbing topics"):
        hobbies.topics.get("knitting")


def test_forgetting_reaches_a_topic(hobbies):
    hobbies.forget([record.id for record in hobbies.topics.records("sourdough")])
    assert b"ourdough" not in decrypted(hobbies)
    assert len(hobbies.topics.all()) == 1


def test_topics_stay_in_their_project_and_with_their_user():
    with Memory(project="home") as own, Memory(project="work") as work, Memory(user="x") as other:
        for text in BAKING:
            own.remember(text)
        other.sleep()
        work.sleep()
        assert (len(own.topics.all()), work.topics.all(), other.topics.all()) == (1, [], [])
        assert "ourdough" not in work.packs.start("c1")


def test_sleep_links_by_likeness_name_and_succession(memory):
    first, _ = memory.capture(
        [
            Turn(text, conversation="c1")
            for text in ("We met Okonkwo at the bike shop", "The bike shop sold me a helmet")
        ]
    )
    memory.remember("The tax return goes to Okonkwo by Friday")
    memory.remember("The bike shop is where we met")
    memory.sleep()
    types = {each.link.type for each in memory.graph.neighbours(first.id)}
    assert types == {"similar", "entity", "co_occurrence"}


def test_a_link_by_hand_spreads_and_can_be_reverted(hobbies):
    effect = hobbies.remember("Checkout failed on Monday")
    cause = hobbies.remember("An intern rotated the signing keys")
    hobbies.remember("Checkout got a new button")
    hobbies.graph.link(cause.id, effect.id)
    assert hobbies.recall("why did checkout fail?").hits[1].id == cause.id
    assert hobbies.recall("Monday checkout", limit=1).hits[0].related[0] == cause.id
    hobbies.history.revert(hobbies.history.log()[0].id)
    assert hobbies.graph.neighbours(cause.id) == []
    with pytest.raises(InputError, match="itself"):
        hobbies.graph.link(cause.id, cause.id)


def test_use_together_strengthens_a_link_and_disuse_wears_it_away(hobbies, monkeypatch):
    ids = [hobbies.remember(text).id for text in ("The gate code is 4412", "Ana waters the ferns")]
    assert [hobbies.graph.reinforce(ids)[0].weight for _ in range(9)][::4] == [0.1, 0.5, 0.9]
    assert "linked" not in str(hobbies.recall("gate code").hits)
    assert hobbies.recall("gate code", favour=["links"]).hits[1].id == ids[1]
    now = clock.now()
    for days, weights in ((100, [pytest.approx(0.314, abs=0.01)]), (200, [])):
        later = clock.from_micros(clock.to_micros(now) + days * clock.DAY)
        monkeypatch.setattr(clock, "now", lambda later=later: later)
        assert [each.link.weight for each in hobbies.graph.neighbours(ids[0])] == weights


def test_topology_needs_enough_nodes(hobbies):
    assert hobbies.graph.topology().regime == "insufficient_data"
    for text in (*BAKING, *CYCLING):
        hobbies.remember(f"As I was saying: {text}")
    hobbies.sleep()
    shape = hobbies.graph.topology()
    assert (shape.nodes, shape.topics, shape.regime) == (24, 2, "healthy")
    assert shape.clustering > 0.4
    assert 1 <= shape.path_length < 3


def test_tool_sequences_and_requests_recur_with_their_exceptions(memory):
    runs = [["Read", "Read", "Edit", "Bash"]] * 3 + [["Read", "Edit", "Grep"]]
    replies = [
        memory.capture(
            [
                Turn("Run the linter and the unit tests", conversation=f"c{number}"),
                Turn("Done.", role="assistant", conversation=f"c{number}", tools=tools),
            ]
        )[1].id
        for number, tools in enumerate(runs)
    ]
    memory.sleep()
    found = {each.text: each for each in memory.topics.recurring()}
    run = found["Read → Edit → Bash"]
    assert (run.evidence, run.exceptions) == (replies[:3], replies[3:])
    assert len(found["Run the linter and the unit tests"].evidence) == 4


def test_structural_recall_matches_softly_by_role_and_value():
    with Memory(project="shop") as memory:
        _, bad, _ = memory.capture(
            [
                Turn("Could you check the build?", speaker="Ben", conversation="c1"),
                Turn("A terrible outage in Oslo lost our data", speaker="Ana", conversation="c1"),
                Turn("I love the wonderful new office", speaker="Ana", conversation="c1"),
            ]
        )
        best, half = memory.graph.match({"actor": "ana", "VALENCE": "negative"})
        assert (best.record.id, best.score, half.score) == (bad.id, 1, 0.5)
        filled = [best.roles[role] for role in ("WHERE", "PROJECT", "TEMPORAL_POSITION", "LANG")]
        assert (filled, len(best.roles)) == (["Oslo", "shop", "1", "en"], 18)
        for role, value in best.roles.items():
            assert bad.id in [each.record.id for each in memory.graph.match({role: value})]
        assert memory.graph.match({"ACTOR": "Oslo"}) == []
        with pytest.raises(InputError, match="roles are"):
            memory.graph.match({"COLOUR": "red"})


def test_a_topic_is_named_anew_when_its_words_are_corrected(hobbies):
    topic = hobbies.topics.get("sourdough")
    for number, record_id in enumerate(topic.evidence):
        hobbies.correct(record_id, f"My sourdough bread note number {number}")
    hobbies.sleep()
    assert not set(hobbies.topics.get("sourdough").evidence) & set(topic.evidence)
