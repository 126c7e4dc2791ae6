"""The TypeScript SDK, installed from its tarball, against a real server."""

import json
import os
import re
import shutil

import pytest
from builders import SDK, compile_typescript, project_with_sdk, run

from ebbing import Memory, __version__
from ebbing.api.table import OPERATIONS


@pytest.fixture
def project(tmp_path_factory):
    return project_with_sdk(tmp_path_factory.getbasetemp())


def test_a_program_compiles_and_works_and_wrong_calls_do_not_compile(project, server):
    for program in (SDK / "test").iterdir():
        shutil.copy(program, project)
    compile_typescript(project, "usage.ts", "mistakes.ts")
    with Memory() as memory:
        memory.history.branch("trial")
    given = {
        "EBBING_URL": server.url,
        "EBBING_TOKEN": server.secret,
        "READ_TOKEN": server.token("reader", access="read"),
        "OPERATIONS": json.dumps(list(OPERATIONS)),
    }

    for source in (project / "usage.ts", project / "plain.js"):
        program = source.with_suffix(".js")
        report = run("node", "--test-reporter=tap", program, env=os.environ | given)

        written = source.read_text(encoding="utf-8").count("\ntest(")
        assert f"# pass {written}\n" in report


def test_the_package_stands_alone_and_carries_its_docs(project):
    assert [each.name for each in (project / "node_modules").glob("[!.]*")] == ["ebbing"]
    package = project / "node_modules/ebbing"
    assert json.loads((package / "package.json").read_text())["version"] == __version__
    assert not [each for each in package.rglob("*.js") if "node:" in each.read_text()]
    declared = "".join(each.read_text() for each in package.rglob("*.d.ts"))
    assert re.search(r"Give a key a value\.[^/]+Needs write access\.\s+\*/\s+set:", declared)
    assert re.search(r"A question, a topic or a quotation\. \*/\s+cue: string", declared)


def test_the_lock_file_names_no_registry():
    packages = json.loads((SDK / "package-lock.json").read_text())["packages"]
    assert len(packages) > 1
    assert [name for name, each in packages.items() if "resolved" in each] == []
    assert not re.search(r"^[^#]*registry *=", (SDK / ".npmrc").read_text(), re.MULTILINE)
