"""Each host, acted for one turn: it runs what set-up wrote, and keeps its history as it would.

An actor returns all that was injected.
"""

import json
import re
import shlex
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import zstandard
from support import Claude, Codex

FACT, REPLY = "Deploy this to staging, which listens on port 8100.", "Deployed to port 8100."
SAID = (("user", FACT), ("assistant", REPLY))
ACTORS = {}


def actor(function):
    ACTORS[function.__name__.replace("_", "-")] = function
    return function


def fire(host, folder, *payloads, shell=True):
    command, printed = host.wired_command(), ""
    for payload in payloads:
        done = subprocess.run(
            command if shell else shlex.split(command),
            shell=shell,
            input=json.dumps(payload),
            cwd=folder,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        printed += done.stdout
    return printed


def write(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return str(path)


def database(path, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as opened, opened:
        for name, rows in tables.items():
            opened.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            marks = ", ".join("?" * len(rows[0]))
            opened.executemany(
                f"INSERT INTO {name} VALUES ({marks})", [[*r.values()] for r in rows]
            )


def now():
    return datetime.now(UTC).isoformat()


def node(plugin, script):
    code = f"import plugin from {json.dumps(plugin.as_uri())};\n{script}"
    if not plugin.with_name("package.json").exists():
        write(plugin.with_name("package.json"), {"type": "module"})
    return subprocess.run(
        ["node", "--input-type=module", "-e", code], capture_output=True, text=True, check=True
    ).stdout


def by_transcript(conversation, host):
    command = host.wired_command()
    return conversation.start(command=command) + conversation.ask(FACT, REPLY, command=command)


@actor
def claude(host, folder):
    return by_transcript(Claude(folder), host)


@actor
def codex(host, folder):
    return by_transcript(Codex(folder), host)


@actor
def gemini(host, folder):
    path = host.folder / "tmp/shop/chats/session-1.jsonl"
    common = {"session_id": "s", "cwd": str(folder), "transcript_path": str(path)}
    assert fire(host, folder, common | {"hook_event_name": "SessionStart"}) == ""
    printed = fire(host, folder, common | {"hook_event_name": "BeforeAgent", "prompt": FACT})
    reply = {"id": "3", "timestamp": now(), "type": "gemini", "content": ""}
    write(
        path,
        {"sessionId": "s", "projectHash": "h", "kind": "main"},
        {"id": "1", "type": "user", "content": [{"text": "<session_context>x</session_context>"}]},
        {
            "id": "2",
            "type": "user",
            "content": [{"text": FACT}, {"text": "<hook_context>x</hook_context>"}],
        },
        reply,
        {"$set": {"lastUpdated": now()}},
        reply | {"content": REPLY},
    )
    (path.parents[1] / ".project_root").write_text(str(folder))
    fire(host, folder, common | {"hook_event_name": "AfterAgent", "prompt_response": REPLY})
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@actor
def hermes(host, folder):
    def payload(event, **extra):
        return {"hook_event_name": event, "session_id": "s", "cwd": str(folder), "extra": extra}

    history = [{"role": role, "content": text} for role, text in SAID]
    printed = fire(
        *(host, folder, payload("on_session_start")),
        payload("pre_llm_call", user_message="A subagent's task", platform="subagent"),
        payload("pre_llm_call", user_message=FACT, conversation_history=history[:1]),
        payload(
            "post_llm_call",
            user_message=FACT,
            assistant_response=REPLY,
            conversation_history=history,
        ),
        shell=False,
    )
    database(
        host.folder / "state.db",
        sessions=[{"id": "s", "source": "cli", "cwd": str(folder)}],
        messages=[
            {"id": n, "session_id": "s", "timestamp": time.time()} | m
            for n, m in enumerate(history)
        ],
    )
    return json.loads(printed)["context"]


@actor
def openclaw(host, folder):
    messages = [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in SAID]
    context = json.dumps({"sessionId": "s", "workspaceDir": str(folder), "trigger": "user"})
    printed = node(
        host.folder / "extensions/ebbing/index.js",
        f"""const on = {{}}, context = {context};
        plugin.register({{on: (name, handler) => on[name] = handler}});
        const added = await on.before_prompt_build({{prompt: {json.dumps(FACT)}}}, context);
        console.log(added.prependContext);
        await on.agent_end({{messages: {json.dumps(messages)}}}, context);
        const timed = {{...context, trigger: "cron"}};
        await on.agent_end({{messages: [{{role: "user", content: "tick"}}]}}, timed);""",
    )
    events = [{"type": "session", "id": "s", "cwd": str(folder)}]
    events += [{"type": "message", "timestamp": now(), "message": each} for each in messages]
    packed = (zstandard.compress(json.dumps(event).encode()) for event in events)
    rows = [{"session_id": "s", "seq": n, "event_zstd": each} for n, each in enumerate(packed)]
    database(host.folder / "agents/main/agent/openclaw-agent.sqlite", transcript_events=rows)
    return printed


@actor
def opencode(host, folder):
    printed = node(
        host.folder / "plugins/ebbing.js",
        f"""const on = await plugin.server({{directory: {json.dumps(str(folder))}}});
        const session = {{sessionID: "s"}}, system = [];
        await on["chat.message"](session, {{parts: [{{type: "text", text: {json.dumps(FACT)}}}]}});
        await on["experimental.chat.system.transform"](session, {{system}});
        await on["experimental.text.complete"](session, {{text: {json.dumps(REPLY)}}});
        console.log(system[0]);""",
    )
    own = {"session_id": "s", "time_created": time.time() * 1000}
    database(
        Path.home() / ".local/share/opencode/opencode.db",
        session=[{"id": "s", "parent_id": None, "directory": str(folder)}],
        message=[own | {"id": role, "data": json.dumps({"role": role})} for role, _ in SAID],
        part=[
            {"id": r, "message_id": r, "data": json.dumps({"type": "text", "text": t})}
            for r, t in SAID
        ],
    )
    return printed


@actor
def cursor(host, folder):
    common = {"conversation_id": "s", "workspace_roots": [str(folder)]}
    printed = fire(
        *(host, folder, common | {"hook_event_name": "sessionStart"}),
        common | {"hook_event_name": "beforeSubmitPrompt", "prompt": FACT},
        common | {"hook_event_name": "afterAgentResponse", "text": REPLY},
    )
    asked = "<timestamp>Sunday, Aug 2, 2026, 3:51 AM (UTC-7)</timestamp>"
    asked += f"\n<user_query>\n{FACT}\n</user_query>"
    write(
        host.folder
        / "projects"
        / re.sub(r"\W", "-", str(folder))[1:]
        / "agent-transcripts/s/s.jsonl",
        {"role": "user", "message": {"content": [{"type": "text", "text": asked}]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": REPLY}]}},
    )
    return printed


@actor
def antigravity(host, folder):
    path = (
        host.folder.with_name("antigravity")
        / "brain/s/.system_generated/logs/transcript_full.jsonl"
    )
    common = {"conversationId": "s", "workspacePaths": [str(folder)], "transcriptPath": str(path)}
    asked = f"<USER_REQUEST>\n{FACT}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>x</ADDITIONAL_METADATA>"
    first = {"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": asked}
    write(path, first)
    printed = fire(host, folder, common | {"invocationNum": 0})
    write(
        path,
        first,
        {"step_index": 1, "source": "MODEL", "type": "PLANNER_RESPONSE", "content": REPLY},
    )
    assert fire(host, folder, common | {"terminationReason": "NO_TOOL_CALL"}) == "{}"
    return json.loads(printed)["injectSteps"][0]["ephemeralMessage"]


def only_injecting(host, folder):
    common = {"session_id": "s", "cwd": str(folder)}
    start, prompt = {"hook_event_name": "SessionStart"}, {"hook_event_name": "UserPromptSubmit"}
    return fire(host, folder, common | start, common | prompt | {"prompt": FACT})


@actor
def kiro(host, folder):
    write(host.folder / "sessions/w/sess_s/session.json", {"workspacePaths": [str(folder)]})
    rows = ({"id": r, "timestamp": now(), "payload": {"type": r, "content": t}} for r, t in SAID)
    thought = {
        "id": "x",
        "payload": {"type": "assistant", "operationType": "Reasoning", "content": "x"},
    }
    write(host.folder / "sessions/w/sess_s/messages.jsonl", *rows, thought)
    return only_injecting(host, folder)


@actor
def code(host, folder):
    request = {"requestId": "r", "timestamp": time.time() * 1000, "message": {"text": FACT}}
    write(host.folder / "workspaceStorage/w/workspace.json", {"folder": folder.as_uri()})
    write(
        host.folder / "workspaceStorage/w/chatSessions/s.jsonl",
        {"kind": 0, "v": {"sessionId": "s", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [request | {"response": [{"value": "Depl"}]}]},
        {"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{"value": REPLY}]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [{"kind": "thinking", "value": "x"}]},
        {"kind": 1, "k": ["requests", 0, "result"], "v": {}},
    )
    return only_injecting(host, folder)


@actor
def windsurf(host, folder):
    path = write(
        Path.home() / ".windsurf/transcripts/s.jsonl",
        {"type": "user_input", "user_input": {"user_response": FACT}},
        {"type": "planner_response", "planner_response": {"response": REPLY}},
    )
    events = {
        "pre_user_prompt": {"user_prompt": FACT},
        "post_cascade_response_with_transcript": {"transcript_path": path},
    }
    payloads = (
        {"agent_action_name": k, "trajectory_id": "s", "tool_info": v} for k, v in events.items()
    )
    return fire(host, folder, *payloads)


@actor
def claude_desktop(host, _folder):
    place = f"local-agent-mode-sessions/o/a/local_s/.claude/projects/p/{uuid4()}.jsonl"
    conversation = Claude("/sessions/sandbox", host.folder / place)
    for role, text in SAID:
        conversation.write(role, text, now())
    return ""
