"""The command that checks everything, and repairs what it can."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ebbing.cli.shell import Shell
from ebbing.cli.terminal import Styled, fail, progress_bar, say, table
from ebbing.core.errors import InputError
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.admin.doctor.findings import Finding, Repair
    from ebbing.admin.doctor.rounds import Diagnosis, Repaired, Result

_STYLES = {"fault": "red", "warning": "yellow", "ok": "green", "partly": "dim", "skipped": "dim"}


def doctor(
    shell: Shell,
    fix: Annotated[bool, typer.Option("--fix", help="Repair what it can, asking first.")] = False,
    auto: Annotated[bool, typer.Option("--auto", help="Do the harmless repairs, unasked.")] = False,
    report: Annotated[
        bool, typer.Option("--report", help="Print a report for a bug ticket.")
    ] = False,
) -> None:
    """Check everything, and name the cure for whatever is wrong."""
    from ebbing.admin.doctor.report import compose
    from ebbing.admin.doctor.rounds import Doctor
    from ebbing.mcp.tools import HARMLESS

    if report and (fix or auto):
        raise InputError("--report repairs nothing. Give it without --fix and --auto.")
    repairs: list[Repaired] = []

    def agrees(finding: "Finding", repair: "Repair") -> bool:
        return (auto and repair.is_harmless) or (fix and _is_wanted(shell, finding, repair))

    def tell(repaired: "Repaired") -> None:
        repairs.append(repaired)
        if not shell.as_json:
            outcome = ("Done: ", "green") if repaired.done else ("Failed: ", "red")
            say(outcome, _short(f"{repaired.title}. {repaired.note or ''}".strip()))

    diagnosis = Doctor(shell.home, HARMLESS, progress_bar).treat(agrees, tell)
    if report:
        shell.answer(compose(shell.home, diagnosis), _show_report)
    else:
        checks = [_as_json(result) for result in diagnosis.results]
        result = {"home": shell.home.path, "checks": checks, "repairs": repairs}
        shell.answer(result, lambda _: _show(diagnosis, after_repairs=bool(repairs)))
    if any(finding.severity == "fault" for finding in diagnosis.findings):
        raise typer.Exit(fail(_verdict(diagnosis)))
    if not (report or shell.as_json):
        say(_verdict(diagnosis))


def _is_wanted(shell: Shell, finding: "Finding", repair: "Repair") -> bool:
    try:
        shell.confirm(_short(f"{finding.problem}\n{repair.title}?"))
    except InputError:
        if not (sys.stdin.isatty() or shell.as_json):
            say(("Not done: ", "yellow"), _short(f"{repair.title}. Pass --yes to go ahead."))
        return False
    return True


def _as_json(result: "Result") -> dict[str, Any]:
    findings = [
        {
            "severity": each.severity,
            "problem": each.problem,
            "cure": each.cure,
            "repair": each.repair and each.repair.title,
        }
        for each in result.findings
    ]
    return {"name": result.name, "state": result.state, "notes": result.notes, "findings": findings}


def _show(diagnosis: "Diagnosis", *, after_repairs: bool) -> None:
    groups: dict[str, list[Result]] = {}
    for result in diagnosis.results:
        groups.setdefault(result.group, []).append(result)
    if after_repairs:
        say()
    table([row for name, results in groups.items() for row in _rows(name, results)])
    say()


def _rows(name: str, results: list["Result"]) -> list[tuple[Styled, ...]]:
    """A group takes one line, and two more for each finding."""
    lines: list[tuple[Styled, Styled]] = []
    findings = [finding for result in results for finding in result.findings]
    notes = _short("; ".join(note for result in results for note in result.notes))
    for each in findings:
        lines.append(((each.severity, _STYLES[each.severity]), _short(each.problem)))
        lines.append(("", (_short(each.cure), "cyan")))
    if notes or not findings:
        is_blocked = any(result.is_blocked for result in results)
        state = "partly" if notes and is_blocked else "ok" if notes else "skipped"
        lines.append(("" if findings else (state, _STYLES[state]), (notes, "dim")))
    return [(name * (number == 0), *line) for number, line in enumerate(lines)]


def _verdict(diagnosis: "Diagnosis") -> str:
    severities = [finding.severity for finding in diagnosis.findings]
    found = [counted(severities.count(each), each) for each in _STYLES if each in severities]
    if not found:
        return "All is well."
    repairable = sum(bool(finding.repair) for finding in diagnosis.findings)
    offer = f" `ebbing doctor --fix` can see to {repairable}." * bool(repairable)
    return f"{'No fault, and ' * ('fault' not in severities)}{' and '.join(found)}.{offer}"


def _short(text: str) -> str:
    return re.sub(rf"(?<!\S){re.escape(str(Path.home()))}(?=[/\\])", "~", text)


def _show_report(sections: dict[str, Any]) -> None:
    for title, content in sections.items():
        lines = [f"{k}: {v}" for k, v in content.items()] if isinstance(content, dict) else content
        say((title.capitalize(), "bold"), *(f"\n  {line}" for line in lines or ["none"]))
