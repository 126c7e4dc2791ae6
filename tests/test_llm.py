"""The optional LLM. A scripted server stands in for it; docs/llm.md says what ran for real."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import BAKING

from ebbing import Memory

QUESTION = "Which port is staging on?"
ANSWER = '{"answer": "Port 8100.", "sources": [1, 99]}'


@pytest.fixture
def llm(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(body | {"key": self.headers["Authorization"]})
            reply = server.reply(body["messages"][0]["content"])
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = [], lambda _: f"Sure!\n```json\n{ANSWER}\n```"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("EBBING_LLM", f"http://127.0.0.1:{server.server_port}/v1")
        yield server
        server.shutdown()


def ask():
    with Memory() as memory:
        memory.remember("Staging uses port 8100")
        return memory.ask(QUESTION)


def test_without_an_llm_ask_gives_the_best_passages():
    answer = ask()
    assert (answer.text, answer.passages[0].text) == (None, "Staging uses port 8100")
    assert "config set llm" in answer.note


def test_ask_answers_with_citations_within_the_budget(llm, monkeypatch, tmp_path):
    (tmp_path / "key").write_text("letmein\n")
    for name, value in {"MODEL": "tiny", "KEY_FILE": tmp_path / "key", "DAILY_CALLS": 1}.items():
        monkeypatch.setenv(f"EBBING_LLM_{name}", str(value))
    answer = ask()
    assert (answer.text, answer.cited) == ("Port 8100. [1]", [answer.passages[0].id])
    assert "budget" in ask().note
    assert [(each["model"], each["key"]) for each in llm.requests] == [("tiny", "Bearer letmein")]


@pytest.mark.parametrize(
    "reply",
    [
        lambda _: 500,
        lambda _: "I'd rather not.",
        lambda _: '{"answer": 3, "sources": "all"}',
        lambda _: '{"answer": "It is on the moon today.", "sources": [1]}',
        lambda _: '{"answer": "In Paris", "sources": [1]}',
        lambda _: '{"answer": "Port 8100.", "sources": []}',
        lambda _: time.sleep(2) or ANSWER,
    ],
)
def test_a_bad_or_slow_reply_falls_back_and_loses_nothing(llm, monkeypatch, reply):
    llm.reply = reply
    monkeypatch.setenv("EBBING_LLM_TIMEOUT", "0.5")
    answer = ask()
    assert (answer.text, len(answer.passages), bool(answer.note)) == (None, 1, True)
    with Memory() as memory:
        for text in ("The deploy failed because the cache was cold", *BAKING):
            memory.remember(text)
        slept = memory.sleep()
    assert (slept.beliefs, slept.topics, slept.insights, slept.failed) == (1, 1, 0, ())


def test_it_writes_a_digest_and_one_insight_a_day_which_go_with_their_evidence(llm):
    text, lesson = "The user bakes sourdough with a rye starter.", "Rye flour suits this sourdough."
    llm.reply = lambda prompt: json.dumps(
        {
            "text": text if "sum up" in prompt else lesson,
            "sources": [1, 2],
            "cause": "",
            "effect": "",
        }
    )
    with Memory() as memory:
        ids = [memory.remember(each).id for each in BAKING]
        disputed = memory.remember("The sourdough cools for one hour", at="2025-01-10")
        memory.remember("The sourdough now cools for three hours", epistemic_status="estimate")
        assert [memory.sleep().insights for _ in range(2)] == [2, 0]
        assert memory.get(disputed.id).conflicts_with
        assert memory.topics.all()[0].digest == text
        assert set(memory.recall("baking", kind="insight").hits[0].evidence) >= set(ids)
        memory.forget(ids[0])
        assert memory.recent(kind="insight") == []


def test_it_extracts_from_a_doubtful_sentence_in_that_sentences_words(llm, monkeypatch):
    monkeypatch.setattr("ebbing.sleep.extracting._DOUBTFUL", 0)
    llm.reply = lambda _: '{"cause": "cold cache", "effect": "slow morning"}'
    with Memory() as memory:
        memory.remember("Notes on the cold cache and the slow morning")
        memory.remember("We had lunch at noon")
        memory.sleep()
        assert [(b.cause, b.effect) for b in memory.beliefs()] == [("cold cache", "slow morning")]


def test_it_challenges_a_belief_with_a_later_remark(llm):
    llm.reply = lambda _: '{"valid": false, "against": [2], "cause": "", "effect": ""}'
    with Memory() as memory:
        memory.remember("The deploy failed because the cache was cold")
        remark = memory.remember("We looked at the cold cache and the deploy together on Monday")
        memory.sleep()
        assert memory.beliefs()[0].contradicted_by == [remark.id]
