"""Experiences, facts, patterns, skills and intentions, and the mirror folder."""

import shutil

import pytest
from support import texts

from ebbing import InputError, Memory, NotFoundError

RELEASE = "1. Bump the version\n2. Tag the commit\n3. Upload the wheel\n"


def test_an_experience_is_found_by_its_question_or_its_answer(memory):
    saved = memory.experiences.save(
        "Why do uploads time out?", "Raise nginx's client_max_body_size"
    )
    memory.experiences.save("How is the logo made?", "It is drawn in Inkscape")
    summary = memory.experiences.summarize("Checkout is done; refunds come next")
    for cue in ("sending a file takes too long and fails", "nginx setting"):
        assert memory.experiences.search(cue)[0].id == saved.id
    assert memory.experiences.recent(limit=1) == [summary]
    assert summary.text in memory.packs.start("c1")
    assert saved.text in memory.pack("Uploads keep timing out, can you look?")


def test_a_fact_is_exact_and_keeps_its_earlier_values(memory):
    memory.facts.set("port", "8100", category="infra")
    memory.facts.set("port", " 08300: x ")
    memory.facts.set("port", "80", at="2020-01-01")
    fact = memory.facts.get("port")
    assert (fact.value, fact.category) == (" 08300: x ", "infra")
    assert [each.value for each in memory.facts.history("port")] == [" 08300: x ", "8100", "80"]
    memory.facts.remove("port")
    assert memory.recall("port").hits == memory.facts.all() == []
    with pytest.raises(NotFoundError, match="ebbing fact"):
        memory.facts.get("port")


def test_appending_builds_a_list_and_setting_replaces_it(memory):
    for name in ("Ana", "Ben", "Ana"):
        fact = memory.facts.append("reviewers", name)
    assert fact.value == ["Ana", "Ben"]
    assert memory.sleep().replaced == 0
    assert memory.facts.set("reviewers", "Cy").value == "Cy"


def test_a_projects_fact_stands_in_for_the_global_one(memory):
    memory.facts.set("editor", "vim")
    with Memory(project="shop") as shop:
        assert shop.facts.get("editor").value == "vim"
        shop.facts.set("editor", "zed")
        assert (shop.facts.get("editor").value, memory.facts.get("editor").value) == ("zed", "vim")


@pytest.mark.parametrize(
    ("setting", "value", "listed"),
    [
        ("CATEGORIES", "infra", {"port": "8100"}),
        ("EXCLUDE_KEYS", "port, other", {"editor": "neovim"}),
        ("MAX_COUNT", "1", {"editor": "neovim"}),
        ("MAX_VALUE_LENGTH", "4", {"editor": "neov…", "port": "8100"}),
    ],
)
def test_settings_shape_a_listing_of_facts(monkeypatch, setting, value, listed):
    monkeypatch.setenv(f"EBBING_FACTS_{setting}", value)
    with Memory() as memory:
        memory.facts.set("port", "8100", category="infra")
        memory.facts.set("editor", "neovim")
        assert {fact.key: fact.value for fact in memory.facts.all()} == listed
        assert memory.facts.get("editor").value == "neovim"


def test_a_skill_is_offered_when_a_prompt_calls_for_it(memory):
    memory.skills.write("cut-release", "old steps", description="Publish a new version to PyPI")
    memory.skills.write("cut-release", RELEASE)
    memory.patterns.write("errors", "Never swallow exceptions; log and re-raise them.")
    assert texts(memory.skills.all()) == texts(memory.skills.search("ship it")) == [RELEASE]
    assert RELEASE.strip() in memory.pack("Publish version 2.1 of the package")
    assert "re-raise" in memory.pack("Add exception handling to the importer")
    assert memory.pack("What is the capital of Peru?") == ""
    memory.skills.remove("cut-release")
    assert memory.skills.search("release") == []


@pytest.mark.parametrize("name", ["../up", "/etc/x", "a/b", "a\\b", "..", "", "x" * 65])
def test_a_name_that_is_a_path_is_refused(memory, name):
    with pytest.raises(InputError, match="not a path"):
        memory.skills.write(name, RELEASE)
    assert memory.stats().records == 0


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("EBBING_MIRROR_FOLDER", str(tmp_path / "mirror"))
    with Memory() as memory:
        memory.skills.write("cut-release", RELEASE, description="Publish a version")
        yield memory, tmp_path / "mirror", tmp_path / "mirror/skills/cut-release/SKILL.md"


def test_the_mirror_goes_both_ways(mirror):
    memory, folder, file = mirror
    head = "---\nname: cut-release\ndescription: Publish a version\n"
    assert file.read_text() == f"{head}---\n\n{RELEASE}"
    file.write_text(f"{head}license: MIT\n---\n\nRun the ship script\n")
    (folder / "patterns").mkdir()
    (folder / "patterns/tabs.md").write_text("Indent with tabs")
    assert memory.recall("ship script").hits[0].text == "Run the ship script\n"
    assert memory.patterns.read("tabs").text == "Indent with tabs"
    memory.skills.write("cut-release", RELEASE)
    assert "license: MIT" in file.read_text()
    (folder / "patterns/tabs.md").unlink()
    assert memory.patterns.all() == []
    memory.forget([each["id"] for each in memory.export()])
    assert not file.exists()


def test_a_lost_mirror_folder_is_written_again(mirror):
    memory, folder, file = mirror
    shutil.rmtree(folder)
    assert texts(memory.skills.all()) == [RELEASE]
    assert file.exists()


def test_an_intention_surfaces_when_due_or_relevant_until_fulfilled(memory):
    due = memory.intentions.add("Send the invoice to Acme", due="today")
    later = memory.intentions.add("Renew the TLS certificate for the shop", due="in 3 weeks")
    assert memory.intentions.all() == [due, later]
    start = memory.packs.start("c1")
    assert (due.text in start, later.text in start) == (True, False)
    assert later.text in memory.pack("Update the shop's TLS configuration", conversation="c1")
    memory.intentions.fulfil(due.id, note="Sent by mail")
    assert due.text not in memory.packs.start("c2")
    assert texts(memory.intentions.all(status="fulfilled")) == [due.text]
    with pytest.raises(NotFoundError, match="No intention"):
        memory.intentions.fulfil(memory.remember("A note").id)
