"""Hosts whose transcripts give a turn no id, no time or no folder."""

from uuid import uuid4

import pytest
from acted_hosts import ACTORS, FACT, REPLY, fire, write

from ebbing.sources.hosts import HOSTS


@pytest.fixture
def ebbing(ebbing):
    ebbing("setup", "cursor", "windsurf", "antigravity", "--yes")
    ebbing("daemon", "start")
    return ebbing


def tell_cursor(folder, *, times=1, **said):
    common = {"conversation_id": "s", "generation_id": str(uuid4())}
    common |= {"workspace_roots": [str(folder)]}
    events = {"prompt": "beforeSubmitPrompt", "text": "afterAgentResponse"}
    payloads = [common | {"hook_event_name": events[k], k: text} for k, text in said.items()]
    fire(HOSTS["cursor"], folder, *payloads * times)


def cursor_transcript(*rows):
    """Prompts end with a question mark."""
    return write(
        HOSTS["cursor"].folder / "projects/x/agent-transcripts/s/s.jsonl",
        *({"role": "user" if "?" in r else "assistant", "message": {"content": r}} for r in rows),
    )


def test_cursor_keeps_a_repeated_turn_but_not_a_repeated_hook(ebbing, repository):
    tell_cursor(repository, prompt="yes?", text="Sure.", times=2)
    tell_cursor(repository, prompt="yes?", text="Done.")
    cursor_transcript(*(said := ["yes?", "Sure.", "yes?", "Done."]))
    assert ebbing.texts() == said
    assert ebbing.json("import")["added"] == 0


def test_paused_turns_stay_out_however_the_transcript_has_them(ebbing, repository):
    tell_cursor(repository, prompt="before?")
    ebbing("pause")
    tell_cursor(repository, text="Late.\n\nReply.")
    for _ in range(2):
        tell_cursor(repository, prompt="secret?", text="One.\n\nTwo.")
    ebbing("resume")
    tell_cursor(repository, prompt="after?")
    paused = ["Late.", "Reply.", *["secret?", "One.", "Two."] * 2, "unheard?"]
    cursor_transcript("before?", *paused, "after?", "Fine.")

    assert ebbing.json("import")["withheld"] == len(paused)

    found = {(line["text"], line["project"]) for line in ebbing.export()}
    assert found == {("before?", "shop"), ("after?", "shop"), ("Fine.", "shop")}


def test_windsurf_drops_the_reply_to_a_paused_prompt_and_goes_on_after(ebbing, repository):
    def send(event, **info):
        payload = {"agent_action_name": event, "trajectory_id": "s", "tool_info": info}
        fire(HOSTS["windsurf"], repository, payload | {"execution_id": str(uuid4())})

    rows = []
    ebbing("pause")
    for reply in ("secret", "one", "two"):
        send("pre_user_prompt", user_prompt="yes")
        ebbing.run("resume")
        rows += [{"type": "user_input", "user_input": {"user_response": "yes"}}]
        rows += [{"type": "planner_response", "planner_response": {"response": reply}}]
        path = write(repository.with_name("s.jsonl"), *rows)
        send("post_cascade_response_with_transcript", transcript_path=path)
    assert sorted(ebbing.texts()) == ["one", "two", "yes", "yes"]


def test_windsurfs_history_is_placed_by_its_hooks(ebbing, repository):
    ebbing("config", "set", "opt_in", "true")
    ACTORS["windsurf"](HOSTS["windsurf"], repository)
    assert ebbing.texts() == []
    ebbing("config", "set", "opt_in", "false")

    ebbing("import")

    found = {(line["text"], line["project"]) for line in ebbing.export()}
    assert found == {(FACT, "shop"), (REPLY, "shop")}


def test_an_excluded_projects_past_does_not_become_global(ebbing, repository):
    folder, paths = HOSTS["antigravity"].folder.with_name("antigravity"), {}
    for name in ("heard", "unheard"):
        row = {"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": name}
        place = folder / f"brain/{name}/.system_generated/logs/transcript.jsonl"
        paths[name] = write(place, row | {"created_at": "2021-05-04T10:00:00Z"})
    ebbing("project", "exclude", "--yes", cwd=repository)
    payload = {"conversationId": "heard", "transcriptPath": paths["heard"], "fullyIdle": True}
    fire(HOSTS["antigravity"], repository, payload | {"workspacePaths": [str(repository)]})

    assert ebbing.json("import")["unplaced"] == [paths["unheard"]]
    assert "--project" in ebbing("import")
    assert ebbing.texts() == []

    ebbing("import", paths["unheard"], "--project", "blog")
    ebbing("project", "include", cwd=repository)
    ebbing("import")
    found = {(line["text"], line["project"]) for line in ebbing.export()}
    assert found == {("heard", "shop"), ("unheard", "blog")}


def test_a_damaged_line_is_reported_and_the_rest_is_read(ebbing):
    with open(path := cursor_transcript("whole?"), "a") as file:
        file.write('{"role": "assistant", "mess')
    tally = ebbing.json("import")
    assert (tally["added"], tally["unreadable"], tally["damaged"]) == (1, 1, [path])
