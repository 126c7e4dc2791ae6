"""`ebbing serve`: its routes, its errors and its limits."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2 as httpx
import pytest
from mcp import ClientSession
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from serving import Served


def test_it_works_beside_a_daemon_and_logs_no_text(ebbing, server, home):
    ebbing("remember", "Staging uses port 8100")
    made = server.post("remember", {"text": "Herons nest in March"}, project="birds").json()

    assert server.call("recall", cue="staging port")["hits"][0]["text"] == "Staging uses port 8100"
    assert ebbing.json("recall", "nesting", "-p", "birds")["hits"][0]["id"] == made["id"]
    assert server.http.get("/health").json()["status"] == "ok"
    metrics = server.http.get("/metrics", headers=server.headers()).text
    assert 'ebbing_requests_total{path="/v1/recall",status="200"} 1.0' in metrics
    assert server.http.get("/metrics").status_code == 401
    assert "in use" in ebbing.error("serve", "--port", server.url.rpartition(":")[2])
    assert server.stop() == ""


def test_a_mistake_gets_a_status_and_its_cause_but_is_not_echoed(server):
    cases = [
        (b'{"cue": "heron', 400, "not valid JSON"),
        (b'["heron"]', 400, "not a JSON object"),
        (b'{"cue": "heron\xff"}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "nesting"),
        (b'{"cue": "heron", "recency": NaN}', 400, "finite"),
        (b'{"cue": ["heron"]}', 400, "`cue` is not usable"),
        (b'{"cue": "x", "limit": "heron"}', 400, "`limit` is not usable"),
        (b'{"cue": "x", "since": "heron"}', 400, "`since`"),
        (b'{"cue": "heron", "limt": 3}', 400, "no argument `limt`"),
        (b"", 400, "needs `cue`"),
        (b'{"cue": "%s"}' % (b"heron " * 6_000_000), 413, "serve_body_mb"),
    ]
    for body, status, cause in cases:
        response = server.http.post("/v1/recall", content=body, headers=server.headers())
        assert (response.status_code, list(response.json())) == (status, ["error", "message"])
        assert cause in response.json()["message"]
        assert "heron" not in response.text
    assert "?project=" in server.post("remember", {"text": "x", "project": "a"}).text
    assert server.post("get", {"id": "abcd"}).json()["error"] == "NotFoundError"
    assert server.post("nothing").status_code == 404
    for path, status in (("/v1/recall", 405), ("/nowhere", 404), ("/assets/../site.py", 404)):
        response = server.http.get(path, headers=server.headers())
        assert (response.status_code, list(response.json())) == (status, ["error", "message"])


def test_the_limits_and_the_host_names_follow_the_settings(ebbing, server):
    def status(body=None, **headers):
        sent = server.headers() | headers
        return server.http.post("/v1/search", json=body or {"words": "x"}, headers=sent).status_code

    assert (status(), status(Origin=server.url), status(Host="localhost:1")) == (200, 200, 200)
    assert status(Host="memory.example") == 403
    assert {status(Origin=each) for each in ("http://a.example", "null", "http://localhost")} == {
        403
    }
    ebbing("config", "set", "serve_hosts", "memory.example")
    assert status(Host="memory.example", Origin="https://memory.example") == 200

    ebbing("config", "set", "serve_body_mb", "0.001")
    assert status({"words": "x" * 2_000}) == 413
    chunked = server.http.post(
        "/v1/search", content=iter([b" " * 900] * 2), headers=server.headers()
    )
    assert chunked.status_code == 413

    ebbing("config", "set", "serve_rate", "1")
    refused = next(r for _ in range(200) if (r := server.post("stats")).status_code == 429)
    assert (refused.json()["error"], refused.headers["Retry-After"]) == ("LimitError", "1")
    assert server.post("stats", secret=server.token("another")).status_code == 200


def test_a_list_comes_in_pages(server):
    server.call("capture", turns=[{"text": f"Turn number {n}"} for n in range(7)])
    for key in "abc":
        server.call("facts.set", key=key, value="1")

    def pages(path, **arguments):
        while path:
            response = server.http.post(path, json=arguments, headers=server.headers())
            yield [each["id"] for each in response.json()]
            path = response.links.get("next", {}).get("url")

    found = list(pages("/v1/recent?per_page=4"))
    assert [len(page) for page in found] == [4, 4, 2]
    assert [id for page in found for id in page] == [r["id"] for r in server.call("recent")]
    assert [len(page) for page in pages("/v1/recent?per_page=4", limit=5)] == [4, 1]
    assert [len(page) for page in pages("/v1/facts.all?per_page=2")] == [2, 1]
    assert server.post("recent", page=0).status_code == 400
    assert server.post("capture", {"turns": []}, page=1).status_code == 400


def test_a_write_that_is_sent_again_with_its_key_is_stored_once(server):
    headers = server.headers() | {"Idempotency-Key": "k1"}
    sent = [server.http.post("/v1/remember", json={"text": "Once"}, headers=headers) for _ in "12"]
    assert sent[0].json()["id"] == sent[1].json()["id"]
    other = server.http.post("/v1/remember", json={"text": "Other"}, headers=headers)
    assert (other.status_code, "new key" in other.text) == (400, True)
    assert [json.loads(line)["text"] for line in server.post("export").iter_lines()] == ["Once"]


def test_a_mistyped_name_is_refused_and_stores_nothing(server):
    assert "project" in server.post("remember", {"text": "Lost"}, projet="api").json()["message"]
    assert "`txt`" in server.post("remember", {"txt": "Lost"}).json()["message"]
    assert server.call("recent", all_projects=True) == []


def test_many_clients_wait_their_turn_and_none_is_turned_away(server):
    def converse(number):
        server.call("remember", text=f"Client {number} keeps item K{number}00")
        return server.call("recall", cue=f"K{number}00")

    with ThreadPoolExecutor(32) as pool:
        results = list(pool.map(converse, range(64)))
    assert [r["hits"][0]["text"].split()[1] for r in results] == [str(n) for n in range(64)]


def test_the_reference_is_open_and_loads_nothing_remote(server):
    page = server.http.get("/docs")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "POST /v1/facts.set" in page.text
    assert "://" not in page.text
    assert server.http.get("/assets/reference.css").is_success


@pytest.mark.parametrize("transport", ["mcp", "sse"])
def test_mcp_over_http_works_within_its_token(server, memory, transport):
    headers, url = server.headers(server.token("helper")), f"{server.url}/{transport}?project=shop"

    async def converse():
        async with httpx.AsyncClient(headers=headers, trust_env=False) as http:
            opened = (
                sse_client(url, headers=headers)
                if transport == "sse"
                else streamable_http_client(url, http_client=http)
            )
            async with opened as streams, ClientSession(*streams) as session:
                await session.initialize()
                assert "recall" in [tool.name for tool in (await session.list_tools()).tools]
                await session.call_tool("remember", {"text": "The shop closes at six"})
                found = await session.call_tool("recall", {"query": "closing time"})
                [record] = memory.recent(all_projects=True)
                return found, record, await session.call_tool("forget", {"ids": [record.id]})

    found, record, refused = anyio.run(converse)

    assert "closes at six" in found.content[0].text
    assert (record.project, record.agent, record.source) == ("shop", "helper", "mcp")
    assert refused.is_error
    assert "destroy access" in refused.content[0].text
    assert server.http.post(f"/{transport}").status_code == 401
    assert server.http.get(f"/{transport}?toolset=x", headers=headers).status_code == 400


@pytest.mark.timeout(900)
def test_a_schema_driven_run_finds_no_server_error(memory, tmp_path):
    memory.remember("Staging uses port 8100")
    with Served(env={"EBBING_SERVE_RATE": "100000"}) as server:
        options = "--checks not_a_server_error,response_schema_conformance,status_code_conformance"
        options += " --phases fuzzing --max-examples 15 --seed 1 --generation-database none"
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        done = subprocess.run(
            [*command, *options.split(), "-H", f"Authorization: Bearer {server.secret}"],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert 'status="500"' not in server.http.get("/metrics", headers=server.headers()).text
