"""Commands that look after a running install."""

from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.completing import among
from ebbing.cli.display import Json, ago
from ebbing.cli.options import Toolset, text_option
from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import Styled, fail, json_text, say, short_path, table
from ebbing.client import Daemon
from ebbing.core import settings
from ebbing.core.address import is_listening
from ebbing.sources.hosts import HOSTS
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.admin.config import Setting
    from ebbing.admin.service import Installed
    from ebbing.admin.status import HostStatus, Status

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="A setting.", autocompletion=among(settings.FIELDS))
]


def status(shell: Shell) -> None:
    """Show whether memory is working and, if not, why."""
    from ebbing.admin.status import gather

    found = gather(shell.client)
    shell.answer(found, _status)
    if found.error:
        raise typer.Exit(fail(found.error))


def _status(found: "Status") -> None:
    waiting = f", {found.awaiting_vectors:,} without a vector yet" * bool(found.awaiting_vectors)
    slept = f"last {ago(found.last_sleep)}" if found.last_sleep else "none yet"
    quiet = f"; quiet hours {found.quiet_window}" * bool(found.quiet_window)
    rows: list[tuple[Styled, ...]] = [("Home", str(found.home))]
    if not found.error:
        rows += [
            ("Memory", counted(found.records, "record") + waiting),
            *([("Store", found.store)] if found.store else []),
            *(("Sync", folder) for folder in found.sync_folders),
            ("Project", found.project or "none here yet"),
            ("Capture", _capture(found)),
            ("Sleep", slept + quiet),
        ]
    if found.to_review:
        waits = f"{counted(found.to_review, 'question')} for you; run `ebbing review`"
        rows.append(("Review", (waits, "yellow")))
    rows += [
        (host.title, _host(host, found)) for host in found.hosts if host.installed or host.wired
    ]
    missing = ("not downloaded, so recall goes by words alone; run `ebbing setup`", "yellow")
    if not found.error:
        rows.append(("Model", found.model if found.model_ready else missing))
    rows.append(("Daemon", _daemon_line(found.daemon)))
    if found.spooled:
        rows.append(("Spool", (f"{counted(found.spooled, 'event')} waiting", "yellow")))
    rows += [(("Hint", "yellow"), hint) for hint in found.hints]
    rows += [(("Problem", "red"), problem) for problem in found.problems if problem != found.error]
    table(rows)


def _capture(found: "Status") -> Styled:
    last = f"; last turn stored {ago(found.last_capture)}" if found.last_capture else ""
    if any(pause.conversation is None for pause in found.pauses):
        return f"paused; run `ebbing resume`{last}", "yellow"
    if not found.capturing_here:
        return f"off here; run `ebbing project include`{last}", "yellow"
    paused = f", but paused in {counted(len(found.pauses), 'conversation')}" * bool(found.pauses)
    return f"on{paused}{last}"


def _host(host: "HostStatus", found: "Status") -> Styled:
    if not host.wired:
        return f"not wired to this home; run `ebbing setup {host.name}`", "yellow"
    if found.error:  # the rest is in the store
        return "wired"
    stored = (
        f"last turn stored {ago(host.last_capture)}" if host.last_capture else "no turn stored yet"
    )
    if host.has_hooks and host.last_hook is None and not host.last_capture:
        return "wired, but no hook has fired yet; start a new conversation", "yellow"
    return f"wired; {stored}" + (
        f"; last heard from {ago(host.last_hook)}" if host.last_hook else ""
    )


def _daemon_line(running: Json | None) -> str:
    if running is None:
        return "not up; it starts when needed"
    state = {"drowsy": "drowsy", "sleep": "asleep", "hibernate": "hibernating"}.get(
        running.get("state", "")
    )
    return f"{state or 'running'}, pid {running['pid']}, started {ago(running['since'])}"


def stats(shell: Shell) -> None:
    """Count what is stored."""
    shell.answer(shell.client.call("stats"), _stats)


def _stats(counts: Json) -> None:
    def shares(name: str) -> str:
        return ", ".join(f"{key or 'global'} {count:,}" for key, count in counts[name].items())

    numbers = ("records", "conversations", "replaced", "pinned", "forgotten")
    rows = {name.capitalize(): f"{counts[name]:,}" for name in numbers}
    rows |= {name.capitalize(): shares(name) for name in ("kinds", "projects", "agents")}
    rows["Dates"] = counts["first_at"] and f"{counts['first_at'][:10]} to {counts['last_at'][:10]}"
    rows["On disk"] = f"{counts['store_bytes'] / 1e6:.1f} MB"
    table([(name, value) for name, value in rows.items() if value])


def mcp(
    shell: Shell,
    agent: Annotated[str | None, text_option("A name to put on what it stores.", "NAME")] = None,
    toolset: Toolset = "ebbing",
) -> None:
    """Serve the MCP tools on stdin and stdout. Hosts run this."""
    from ebbing.mcp.server import serve

    host = HOSTS.get(agent or "")
    elsewhere = {"folder": folder} if host and (folder := host.workspace()) else {}
    serve(shell.connect(agent=agent, source="mcp", trust="agent", **elsewhere), host, toolset)


def list_(shell: Shell) -> None:
    """List every setting, its value and what it does."""
    from ebbing.admin.config import list_settings

    found = list_settings(shell.home)
    shell.answer({each.name: each.value for each in found}, lambda _: _settings(found))


def _settings(found: list["Setting"]) -> None:
    for each in found:
        source = "" if each.source == "default" else f"  (from {each.source})"
        say((each.name, "bold"), " = ", (json_text(each.value), "cyan"), (source, "yellow"))
        say((f"  {each.about}", "dim"))


def get(shell: Shell, name: Name) -> None:
    """Print one setting's value."""
    name = settings.check_name(name)
    in_force = settings.current(shell.home)
    value = settings.shown(name, getattr(in_force, name))
    shell.answer(
        {name: value}, lambda _: say(value if isinstance(value, str) else json_text(value))
    )


def set_(shell: Shell, name: Name, value: Annotated[str, typer.Argument(metavar="VALUE")]) -> None:
    """Change a setting. It counts at once."""
    _write(shell, settings.check_name(name), value)


def unset(shell: Shell, name: Name) -> None:
    """Put a setting back to its default."""
    _write(shell, settings.spelling(name), None)


def _write(shell: Shell, name: str, value: str | None) -> None:
    from ebbing.admin.config import write_setting

    write_setting(shell.home, name, value)
    if name in settings.OF_THE_STORE:
        Daemon(shell.home).stop()
    written = settings.shown(name, settings.read_config(shell.home).get(name))
    line = f"{name} is unset." if written is None else f"{name} = {json_text(written)}"
    shell.answer({name: written}, lambda _: say(line))
    if settings.variable(name) in settings.environment_overrides():
        say((f"{settings.variable(name)} overrides it in this shell.", "yellow"), stderr=True)


def start(shell: Shell) -> None:
    """Start the daemon, unless it runs."""
    from ebbing.admin import service

    service.pid_of(shell.home, service.start(shell.home))
    status_(shell)


def stop(shell: Shell) -> None:
    """Stop the daemon. The next hook starts it again; to stop capture, use `ebbing pause`."""
    from ebbing.admin import service

    stopped = service.stop(shell.home)
    line = "The daemon has stopped." if stopped else "The daemon was not running."
    shell.answer({"running": False, "stopped": stopped}, lambda _: say(line))


def restart(shell: Shell) -> None:
    """Stop the daemon and start it again."""
    Daemon(shell.home).stop()
    start(shell)


def status_(shell: Shell) -> None:
    """Show whether the daemon runs, and whether it is installed as a service."""
    from ebbing.admin import service

    running, found = Daemon(shell.home).status(), service.installed(shell.home)
    result = {"running": running is not None, **(running or {})}
    if found:
        result["service"] = {"name": found.name, "path": found.path, "broken": found.is_broken}
    line = f"The daemon is {_daemon_line(running)}.\n"
    shell.answer(result, lambda _: say(line, _service_line(found)))


def _service_line(found: "Installed | None") -> Styled:
    if found is None:
        return "No service is installed; `ebbing daemon install` would start it at each login."
    if found.is_broken:
        return "Its service calls an install that is gone. Run `ebbing daemon install`.", "yellow"
    return f"{found.manager} is set to start it at each login: {short_path(found.path)}"


def install(shell: Shell) -> None:
    """Have the system start the daemon at each login. It needs no administrator."""
    from ebbing.admin import service

    notes, launched = [], service.install(shell.home)
    if service.needs_unlocking(shell.home):
        notes.append("It can't ask for your passphrase: after a login, run `ebbing key unlock`.")
    elif not launched:
        notes.append("No service manager answers in this session, so the service has not started.")
    elif not is_listening(shell.home):
        notes.append("The service's daemon has not come up. `ebbing status` says why.")
    if overrides := settings.environment_overrides():
        notes.append(f"A service does not see {', '.join(overrides)}; use `ebbing config set`.")
    status_(shell)
    for note in notes:
        say((note, "yellow"), stderr=True)


def uninstall(shell: Shell) -> None:
    """Remove the service. The daemon then starts only when it is needed."""
    from ebbing.admin import service

    found = service.uninstall(shell.home)
    line = f"The service {found.name} is removed." if found else "No service was installed."
    shell.answer({"removed": found is not None}, lambda _: say(line))


def logs(
    shell: Shell,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, help="How many.", metavar="N")] = 40,
) -> None:
    """Print the end of the daemon's log. It holds no memory text."""
    text = shell.home.log.read_text("utf-8", "replace") if shell.home.log.exists() else ""
    last = text.splitlines()[-lines:]
    shell.answer({"lines": last}, lambda _: say("\n".join(last) or "The log is empty."))


config = group(list_, "Show and change settings.")
daemon = group(status_, "Start, stop and look at the background process.")
add_commands(config, list_, get, set_, unset)
add_commands(daemon, start, stop, restart, status_, logs, install, uninstall)
