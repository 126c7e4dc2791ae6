"""Every Python and TypeScript example in the docs runs, and prints what its comments show."""

import json
import os
import re
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import pytest
from builders import (
    CHECKOUT,
    OUTWARD,
    QUIET,
    SDK,
    compile_typescript,
    project_with_sdk,
    run,
    shared_server,
)

PAGES = [CHECKOUT / "README.md", SDK / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
SHOWN = re.compile(r"\b(?:print|console\.log)\(.*?\);? +(?:#|//) (.+)$", re.MULTILINE)


class Example(NamedTuple):
    name: str
    code: str


def examples(*languages):
    return [
        Example(re.sub(r"\W", "_", f"{page.relative_to(CHECKOUT)}_{line}"), textwrap.dedent(code))
        for page in PAGES
        for text in [page.read_text(encoding="utf-8")]
        for block in BLOCK.finditer(text)
        for line, code in [(text.count("\n", 0, block.start()) + 1, block[3])]
        if block[2] in languages
    ]


PYTHON = examples("python", "py")
TYPESCRIPT = examples("ts", "typescript", "js", "javascript")
(CHAT_LOOP,) = (each for each in PYTHON if "def chat(" in each.code and "OpenAI()" in each.code)


class Model(BaseHTTPRequestHandler):
    """Stands in for a chat completions endpoint, and keeps the messages that it is sent."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.prompts.append(request["messages"])
        choice = {"message": {"role": "assistant", "content": "Noted."}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice | {"index": 0}]}).encode())


@pytest.fixture(scope="module")
def server(tmp_path_factory, model_cache):
    with shared_server(tmp_path_factory.mktemp("server"), model_cache) as running:
        yield running


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), Model) as endpoint:
        endpoint.prompts = []
        threading.Thread(target=endpoint.serve_forever, args=(0.01,)).start()
        yield endpoint
        endpoint.shutdown()


@pytest.fixture
def environment(server, model):
    return {name: value for name, value in os.environ.items() if not name.startswith(OUTWARD)} | {
        "EBBING_URL": server.url,
        "EBBING_TOKEN": server.secret,
        "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
        "OPENAI_API_KEY": "stand-in",
        **QUIET,
    }


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    project = project_with_sdk(tmp_path_factory.getbasetemp())
    for each in TYPESCRIPT:
        (project / f"{each.name}.ts").write_text(each.code, encoding="utf-8")
    compile_typescript(project, *(f"{each.name}.ts" for each in TYPESCRIPT))
    return project


def not_printed(code, output):
    """Return what comments show that is no line of the output, in their order. … is any text."""
    lines = iter(output.splitlines())
    return [
        shown
        for shown in SHOWN.findall(code)
        for pattern in [".*".join(map(re.escape, shown.strip().split("…")))]
        if not any(re.fullmatch(pattern, line.strip()) for line in lines)
    ]


def run_python(example, environment, folder):
    (script := folder / "example.py").write_text(example.code, encoding="utf-8")
    output = run(sys.executable, script, env=environment)
    assert not_printed(example.code, output) == [], output
    return output


@pytest.mark.parametrize(
    "example", [each for each in PYTHON if each != CHAT_LOOP], ids=lambda each: each.name
)
def test_a_python_example(example, environment, tmp_path):
    run_python(example, environment, tmp_path)


@pytest.mark.parametrize("example", TYPESCRIPT, ids=lambda each: each.name)
def test_a_typescript_example(example, environment, compiled):
    output = run("node", compiled / f"{example.name}.js", env=environment)
    assert not_printed(example.code, output) == [], output


def test_the_chat_loop_brings_one_conversation_to_the_next(environment, model, tmp_path):
    assert run_python(CHAT_LOOP, environment, tmp_path) == "Noted.\n"

    (monday,), (tuesday,) = model.prompts
    assert monday["content"] == "I am allergic to shellfish."
    pack, prompt = tuesday["content"].split("</ebbing-memory>")
    assert "I am allergic to shellfish." in pack
    assert "shellfish" not in prompt


def test_the_curl_example(environment, server):
    page = (CHECKOUT / "docs/http.md").read_text(encoding="utf-8")
    command = re.search(r"^curl localhost:4477(?:.*\\\n)*.*", page, re.MULTILINE)[0]
    command = command.replace("localhost:4477", server.url)

    record = json.loads(run("sh", "-c", command, env=environment | {"TOKEN": server.writer}))

    assert (record["text"], record["project"]) == ("Staging uses port 8100", "api")
    server.call("forget", id=record["id"])


def test_a_comment_that_shows_other_output_is_noticed():
    code = "print(a)  # one\nprint(b)\nconsole.log(c); // two …\n"
    assert not_printed(code, "one\nany\ntwo more\n") == []
    assert not_printed(code, "one\nany\nthree\n") == ["two …"]
    assert not_printed(code, "two more\none\n") == ["two …"]
