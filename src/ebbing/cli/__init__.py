"""The `ebbing` command. A command calls an operation and adds only its display."""

import sys

import typer

from ebbing.cli import (
    completing,
    control,
    dashboard,
    doctor,
    everyday,
    files,
    history,
    injection,
    install,
    keys,
    kinds,
    learning,
    models,
    running,
    safekeeping,
    serving,
    steering,
    storing,
    syncing,
    transfer,
    truth,
    updating,
    work,
)
from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import fail, fall_silent, prepare_streams
from ebbing.core import problems
from ebbing.core.version import VERSION


def _root(
    shell: Shell, version: bool = typer.Option(False, "--version", help="Print the version.")
) -> None:
    """One private, local memory for every AI assistant you use."""
    typer.echo(f"ebbing {VERSION}" if version else shell.help())


app = group(_root)
add_commands(app, install.demo, install.setup, running.status, install.uninstall, running.mcp)
add_commands(app, everyday.remember, everyday.recall, everyday.search, everyday.recent)
add_commands(app, everyday.show, everyday.correct, everyday.pin, injection.mute, injection.packs)
add_commands(app, running.stats, dashboard.dashboard, control.forget, control.pause, control.resume)
add_commands(app, truth.check, truth.reinstate, truth.rate, truth.expire, truth.move)
add_commands(app, history.log, history.diff, history.tag, history.revert)
add_commands(app, history.branch, history.merge)
add_commands(app, learning.sleep, learning.ask, learning.complete)
add_commands(app, learning.beliefs, learning.actions, learning.events)
add_commands(app, steering.link, steering.affect, steering.feedback, steering.fade, steering.rescue)
add_commands(app, transfer.import_, files.ingest, files.watch, transfer.export, syncing.sync)
add_commands(app, *safekeeping.COMMANDS, doctor.doctor, models.reembed)
add_commands(app, updating.self_update, completing.completion, serving.serve)
for _name, _group in {
    "project": control.project,
    "review": truth.review,
    "topics": learning.topics,
    "graph": steering.graph,
    "profile": steering.profile,
    "fact": kinds.fact,
    "pattern": kinds.pattern,
    "skill": kinds.skill,
    "experience": kinds.experience,
    "directive": work.directive,
    "intention": work.intention,
    "state": work.state,
    "key": keys.key,
    "lang": models.lang,
    "models": models.models,
    "daemon": running.daemon,
    "config": running.config,
    "token": serving.token,
    "store": storing.store,
}.items():
    app.add_typer(_group, name=_name)


def main() -> None:
    """Run a command. Every failure is one line on stderr, and exit status 1."""
    prepare_streams()
    try:
        status = app(prog_name="ebbing", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "ebbing")
        message = error.format_message().rstrip(".").replace("Value error, ", "")
        if message.startswith("No such option"):
            message += ". Put `--` before text that begins with a dash"
        status = fail(f"{message}. See `{command} --help`.")
    except (typer.Abort, KeyboardInterrupt):
        status = 130
    except BrokenPipeError:  # as in `ebbing export | head`
        fall_silent(sys.stdout)
        status = 0
    except Exception as error:
        status = fail(problems.describe(error))
        fall_silent(sys.stdout)  # it may be a full disk
    sys.exit(status or 0)
