"""Confidence, salience, epistemic status and expiry."""

from datetime import UTC, datetime, timedelta

import pytest
from support import decrypted, texts

from ebbing import InputError, NotFoundError, Turn


def days_ago(count):
    return datetime.now(UTC) - timedelta(count, 60)


def test_repeats_raise_confidence_until_promotion_and_fold_in_results(memory):
    said = [memory.remember("Releases are cut on Thursdays") for _ in range(5)]
    assert [(each.times_seen, each.confidence) for each in said] == [
        (1, 0.5), (2, 0.6), (3, 0.7), (4, 0.8), (5, 0.9)
    ]  # fmt: skip
    assert [each.promoted for each in said] == [False] * 4 + [True]
    assert len(memory.recall("release day").hits) == 1
    assert memory.stats().records == 5


def test_sleep_counts_a_repeat_in_other_words(memory):
    (first,) = memory.capture([Turn("I am allergic to shellfish", conversation="a")])
    memory.capture([Turn("I have a shellfish allergy", conversation="b")])
    assert memory.sleep().repeats == 1
    assert memory.get(first.id).times_seen == 2


def test_disuse_lowers_confidence_without_compounding_and_use_restores_it(memory):
    record = memory.remember("Staging uses port 8100", at=days_ago(100))
    promoted = memory.remember("Invoices are in euros", at=days_ago(100), confidence=0.9)
    for _ in range(2):
        assert memory.get(record.id).confidence == pytest.approx(0.184)
        assert memory.get(promoted.id).confidence == 0.9
        memory.sleep()
    assert record.text in memory.pack("Which port does staging use?")
    assert memory.get(record.id).confidence == 0.5


@pytest.mark.parametrize(
    "rating", [{"salience": "critical"}, {"epistemic_status": "fact"}, {"confidence": 1.0}]
)
def test_a_rating_changes_the_rank(memory, rating):
    for city in ("Oslo", "Riga"):
        memory.remember(f"A backup server is in {city}")
    last = memory.recall("backup server").hits[-1]
    memory.rate(last.id, **rating)
    assert memory.recall("backup server").hits[0].id == last.id


def test_an_expired_record_is_hidden_at_once_and_destroyed_by_sleep(memory):
    gone = memory.remember("The door code is quokka", expires=days_ago(1))
    kept = memory.remember("The gate code is wombat", expires="in 3 days")
    assert texts(memory.recall("code").hits) == texts(memory.recent()) == [kept.text]
    assert memory.sleep().expired == 1
    assert b"quokka" not in decrypted(memory)
    with pytest.raises(NotFoundError):
        memory.get(gone.id)
    assert memory.expire(kept.id).expires_at is None


@pytest.mark.parametrize(
    "bad", [{"confidence": 2}, {"salience": "huge"}, {"epistemic_status": "x"}, {"expires": "soon"}]
)
def test_a_bad_rating_stores_nothing(memory, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        memory.remember("Staging uses port 8100", **bad)
    assert memory.stats().records == 0


def test_an_expiry_follows_a_correction_but_never_passes_to_another_record(memory):
    first = memory.remember("The code is 4411")
    second = memory.correct(first.id, "The code is 4412")
    memory.expire(first.id, when=days_ago(1))
    memory.sleep()
    assert memory.get(second.id).expires_at is None
    memory.expire(second.id, when="in 3 days")
    assert memory.correct(second.id, "The code is 4413").expires_at


def test_an_expired_value_does_not_give_way_to_the_one_before(memory):
    memory.facts.set("code", "one")
    memory.expire(memory.facts.set("code", "two").id, when=days_ago(1))
    memory.remember("A reverted note", expires=days_ago(1))
    memory.history.revert(memory.history.log()[0].id)
    assert (memory.sleep().expired, memory.facts.all()) == (2, [])
