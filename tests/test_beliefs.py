"""Beliefs and actions, with the real models."""

import pytest
from support import decrypted, texts

from ebbing import InputError, Memory, Turn

COLD = "The deploy failed because the cache was cold"
CHAIN = (
    "Checkout failed because the payment service timed out.",
    "The payment service timed out because its connection pool was exhausted.",
    "A long schema migration holding locks exhausted the connection pool.",
)


def say(memory, conversation, *said, **fields):
    return memory.capture([Turn(text, conversation=conversation, **fields) for text in said])


def test_one_sentence_yields_one_belief_in_its_own_words_however_often_it_sleeps(memory):
    record = memory.remember(COLD)
    assert memory.sleep().beliefs == 1
    (belief,) = memory.beliefs()
    assert (belief.cause, belief.effect) == ("the cache was cold", "The deploy failed")
    assert (belief.evidence, 0 < belief.confidence < 1) == ([record.id], True)
    count = memory.stats().records
    for _ in range(2):
        memory.sleep()
    assert (memory.beliefs(), memory.stats().records) == ([belief], count)
    assert texts(memory.recent()) == [COLD]


@pytest.mark.parametrize(
    "text",
    [
        "Did the cold cache make the deploy fail?",
        "The deploy did not fail because of the cache.",
        "I hope the new cache makes deploys faster.",
        "We had lunch after the deploy.",
    ],
)
def test_a_question_a_denial_or_a_wish_yields_none(memory, text):
    memory.remember(text)
    memory.sleep()
    assert memory.beliefs() == []


def test_later_evidence_confirms_or_contradicts(memory):
    first = memory.remember("Search got slow after we turned on fuzzy matching.")
    memory.sleep()
    (alone,) = memory.beliefs()
    second = memory.remember("Turned on fuzzy matching for the blog and its search got slow too.")
    assert memory.sleep().confirmed == 1
    (twice,) = memory.beliefs()
    assert (twice.id, twice.evidence) == (alone.id, [first.id, second.id])
    denial = memory.remember("Fuzzy matching did not make search slow.")
    assert memory.sleep().contradicted
    (doubted,) = memory.beliefs()
    assert doubted.contradicted_by == [denial.id]
    assert doubted.confidence < alone.confidence < twice.confidence
    (pattern,) = memory.topics.recurring()
    assert (pattern.kind, pattern.exceptions) == ("lesson", [denial.id])
    memory.forget([first.id, denial.id])
    assert [each.evidence for each in memory.beliefs()] == [[second.id]]


def test_a_belief_comes_back_marked_and_crowds_nothing_out(memory):
    memory.remember(COLD)
    memory.remember("Deploys go out on Tuesdays")
    before = memory.recall("why do deploys fail?", limit=2).hits
    memory.sleep()
    full = memory.recall("why do deploys fail?", limit=2)
    assert (texts(full.hits), [each.kind for each in full.lessons]) == (texts(before), ["belief"])
    hits = memory.recall("why do deploys fail?").hits
    assert [hit.kind for hit in hits] == ["note", "note", "belief"]
    assert hits[1].score >= hits[2].score == pytest.approx(sum(hits[2].why.values()), abs=1e-3)
    assert 'kind="belief"' in memory.pack("The deploy failed again, find out why")
    assert memory.pack("thanks, that's great") == memory.pack("Who wrote Dracula?") == ""


def test_a_belief_goes_with_its_evidence():
    with Memory(project="shop") as shop, Memory(project="blog") as blog:
        record = shop.remember("The deploy failed because the quokka cache was cold")
        shop.sleep()
        assert (len(shop.beliefs()), blog.beliefs()) == (1, [])
        with pytest.raises(InputError, match="evidence"):
            shop.correct(shop.beliefs()[0].id, "Something else")
        shop.move(record.id, to="blog")
        assert (shop.beliefs(), len(blog.beliefs())) == ([], 1)
        blog.correct(record.id, "The deploy went fine")
        assert blog.beliefs() == blog.recall("deploy cache").lessons == []
        blog.forget(record.id)
        assert b"quokka" not in decrypted(blog)


def test_a_trouble_that_keeps_following_an_event_becomes_a_belief(memory):
    for day in (1, 2, 3):
        assert memory.beliefs() == []
        said = ("Ran the nightly reindex job", "The website is down with errors")
        say(memory, f"c{day}", *said, at=f"2025-01-0{day}T10:00")
        memory.sleep()
    (belief,) = memory.beliefs()
    assert (belief.cause, belief.effect, len(belief.evidence)) == (*said, 6)


def test_asking_why_reaches_a_root_cause_that_shares_no_word(memory):
    for number, text in enumerate(CHAIN):
        say(memory, f"c{number}", text)
    for thing in ("button", "page", "form", "emails", "coupon field", "analytics", "tests", "copy"):
        memory.remember(f"We redesigned the checkout {thing}")
    assert CHAIN[2] not in texts(memory.recall("why did checkout fail?", limit=4).hits)
    memory.sleep()
    hits = memory.recall("why did checkout fail?", limit=4).hits
    assert next(hit for hit in hits if hit.text == CHAIN[2]).why["linked"] > 0
    assert "schema migration" in memory.pack("Why did checkout fail?")


def test_a_remedy_becomes_an_action_for_when_the_trouble_returns(memory):
    trouble, _, fix = say(
        memory,
        "c1",
        "The API hangs: the database connection pool is exhausted.",
        "Let me look at the dashboard.",
        "Restarting the pool fixed it.",
    )
    say(memory, "c2", "Pinning numpy solved the import crash.")
    assert memory.sleep().actions == 2
    action = memory.actions("pool exhausted")[0]
    assert (action.action, action.conditions) == (fix.text, trouble.text)
    assert set(action.evidence) == {fix.id, trouble.id}
    assert memory.actions("a recipe for soup") == []
    pack = memory.pack("We're out of database connections and the API is hanging")
    assert 'kind="action"' in pack
    assert fix.text in pack
    memory.feedback(action.id, "failure")
    assert memory.actions("pool exhausted")[0].confidence < action.confidence


def test_an_export_keeps_beliefs_and_a_sleep_there_adds_none(memory, ebbing, tmp_path):
    memory.remember(COLD)
    memory.sleep()
    (tmp_path / "all.jsonl").write_text(ebbing("export"))
    ebbing("import", tmp_path / "all.jsonl", "--home", tmp_path / "other")
    with Memory(tmp_path / "other") as other:
        assert (other.sleep().beliefs, other.beliefs()) == (0, memory.beliefs())


def test_a_lesson_outlasts_the_trouble_that_taught_it(memory):
    (trouble,) = say(memory, "c1", "The build is broken because the lockfile is stale.")
    say(memory, "c1", "The build is no longer broken: regenerating the lockfile fixed it.")
    memory.sleep()
    assert memory.get(trouble.id).valid_to
    assert "the lockfile is stale" in [belief.cause for belief in memory.beliefs()]
    assert memory.actions("the build is broken")


def test_that_worked_makes_an_action_of_the_turns_before(memory):
    trouble, remedy, _ = memory.capture(
        [
            Turn("The Docker build is failing with no space left on device.", conversation="c"),
            Turn(
                "Run `docker system prune -a` to clear old layers.",
                role="assistant",
                conversation="c",
            ),
            Turn("That worked, thanks.", conversation="c"),
        ]
    )
    blank, _, fix = say(
        memory,
        "c",
        "Now the login page renders blank on Safari.",
        "I cleared the CDN cache but that didn't fix it.",
        "Downgrading vite to 5.2 fixed it.",
    )
    memory.sleep()
    found = {each.action: each.conditions for each in memory.actions()}
    assert found == {remedy.text: trouble.text, fix.text: blank.text}


def test_like_words_about_other_things_stay_apart(memory):
    for number, trouble in enumerate(("The worker runs out of memory.", "The VPN drops hourly.")):
        say(memory, f"c{number}", trouble, "Restarting it fixed it.")
    for place in ("staging", "production"):
        say(memory, place, f"The {place} deploy failed because the cache was cold.")
    say(memory, "later", "The cache is warm now and the staging deploy succeeded.")
    slept = memory.sleep()
    assert (slept.repeats, slept.confirmed, slept.contradicted) == (0, 0, 0)
    assert sum(each.action == "Restarting it fixed it." for each in memory.actions()) == 2
    assert sum(each.cause == "the cache was cold" for each in memory.beliefs()) == 2


def test_forgetting_a_belief_takes_each_telling_of_it(memory):
    for conversation in "ab":
        say(memory, conversation, COLD)
    memory.sleep()
    memory.forget(memory.beliefs()[0].id)
    memory.sleep()
    assert (memory.beliefs(), memory.stats().records) == ([], 2)
