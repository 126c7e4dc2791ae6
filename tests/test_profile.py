"""The profile's ten parameters, and curiosity."""

from datetime import UTC, datetime, timedelta

import pytest
from support import BAKING, texts

from ebbing import InputError, Memory, Turn

PROMPT = "Help me plan this weekend's sourdough bread baking"


@pytest.fixture
def lived_in(hobbies):
    hobbies.remember("Staging uses port 8100", at="2025-01-10")
    hobbies.remember("Staging now uses port 8300", at="2025-06-10", epistemic_status="estimate")
    hobbies.remember("My sourdough was dense because the starter was weak")
    hobbies.sleep()
    return hobbies


def kinds(memory):
    return [hit.kind for hit in memory.recall("why was my sourdough dense?", limit=3).hits]


def question(memory):
    return memory.review.questions()[0].text


def scores(memory):
    return [hit.score for hit in memory.recall("weekend plans").hits]


RESULTS = {
    "wake_depth": ("deep", lambda memory: len(memory.packs.start("c", compacted=True)) > 900),
    "monotropism_depth": ({"bike": 1}, scores),
    "task_support": ("blank_recall", lambda m: m.recall("sourdough", limit=1).hits[0].related),
    "literal_preservation": ("medium", kinds),
    "interest_boost": (1, scores),
    "dunn_quadrant": ("sensitive", lambda memory: memory.pack(PROMPT).count("<said")),
    "demand_avoidance_tolerance": ("imperative", question),
    "masking_off": (False, question),
    "scene_construction_scaffold": (False, lambda memory: " when=" in memory.pack(PROMPT)),
}


def test_each_parameter_changes_a_result(lived_in):
    for name, (value, result) in RESULTS.items():
        before = result(lived_in)
        assert lived_in.profile.set(name, value).origin == "set"
        assert result(lived_in) != before, name
        assert lived_in.profile.unset(name).origin != "set"
    assert {each.name for each in lived_in.profile.all()} == {*RESULTS, "inertia_awareness"}


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_week_of_use_is_learned_from_unless_a_value_was_set(memory, by_hand):
    if by_hand:
        memory.profile.set("inertia_awareness", "false")
    for day, text in enumerate(BAKING):
        at = datetime.now(UTC) - timedelta(6.5 - day)
        memory.capture([Turn(text, conversation=f"c{day}", at=at)])
    assert memory.sleep().tuned == 2 - by_hand
    assert memory.profile.get("monotropism_depth").value == {memory.topics.all()[0].id: 0.65}
    assert memory.profile.get("inertia_awareness").origin == ("set" if by_hand else "learned")
    assert ("resuming after" in memory.packs.start("new")) != by_hand
    assert memory.events(kind="profile_tuned")


def test_muting_teaches_a_smaller_appetite_and_feedback_a_taste_for_lessons(lived_in):
    for record in lived_in.recent(limit=20)[2:7]:
        lived_in.mute(record.id)
    topic = lived_in.topics.all()[0].id
    lived_in.profile.set("monotropism_depth", f"{topic}=0.5")
    lived_in.feedback([record.id for record in lived_in.topics.records(topic)], "positive")
    lived_in.sleep()
    learned = {each.name: each.value for each in lived_in.profile.all() if each.origin == "learned"}
    assert (learned["dunn_quadrant"], learned["interest_boost"]) == ("avoiding", 0.5)


@pytest.mark.parametrize(
    ("name", "value"), [("wake_dept", "deep"), ("wake_depth", "x"), ("interest_boost", 2)]
)
def test_a_bad_parameter_is_refused(memory, name, value):
    with pytest.raises(InputError, match=name):
        memory.profile.set(name, value)


def test_a_conflict_becomes_a_question_that_is_put_once(lived_in):
    (asked,) = lived_in.review.questions()
    assert texts(map(lived_in.get, asked.records))[0] in asked.text
    assert asked.text in lived_in.packs.start("c1")
    assert asked.text not in lived_in.packs.start("c2")
    lived_in.review.settle(asked.records[1])
    assert lived_in.review.questions() == []


def test_a_profile_belongs_to_one_user(memory):
    memory.profile.set("wake_depth", "deep")
    with Memory(user="other") as other:
        assert other.profile.get("wake_depth").value == "minimal"
