"""What every command shares: the common options, a client, and a way to answer."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from ebbing.cli import terminal
from ebbing.client import Client
from ebbing.core.caller import Caller
from ebbing.core.errors import InputError
from ebbing.core.home import Home
from ebbing.core.plain import to_plain

Command = Callable[..., None]


def _common(name: str, kind: Any, flags: str, about: str, **more: Any) -> inspect.Parameter:
    option = typer.Option(*flags.split(), help=about, **more)
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_COMMON = (
    _common("as_json", bool, "--json", "Print the result as JSON."),
    _common(
        "project", str | None, "--project -p", "Use this project, not the folder's.", metavar="NAME"
    ),
    _common("branch", str | None, "--branch", "Use this branch, not main.", metavar="NAME"),
    _common("home", Path | None, "--home", "Use this home, not ~/.ebbing.", metavar="FOLDER"),
    _common("yes", bool, "--yes -y", "Answer yes to any question."),
)


class Shell:
    """One run of a command."""

    def __init__(self, context: typer.Context, options: dict[str, Any]) -> None:
        self._context = context
        self.as_json: bool = options["as_json"]
        self.yes: bool = options["yes"]
        self.home = Home.locate(options["home"])
        self.branch: str | None = options["branch"] or os.environ.get("EBBING_BRANCH") or None
        project = options["project"]
        if project is not None and not project.strip():
            raise InputError("--project is empty. Give a name from `ebbing project`.")
        self.project: str | None = project and terminal.argument_text(project)

    def connect(self, **differences: Any) -> Client:
        """Return a client for this folder's project, or the named one."""
        folder = os.environ.get("PWD", "/")
        with suppress(FileNotFoundError):
            folder = str(Path.cwd())
        caller = Caller(project=self.project, folder=folder, branch=self.branch, source="cli")
        client = Client(self.home, replace(caller, **differences))
        self._context.call_on_close(client.close)
        return client

    @cached_property
    def client(self) -> Client:
        """The client that most commands use."""
        return self.connect()

    def answer(self, result: Any, display: Callable[[Any], None]) -> None:
        """Print a result: as JSON if that was asked for, else for a person."""
        if self.as_json:
            print(terminal.json_text(to_plain(result)))
        else:
            display(result)

    def confirm(self, question: str) -> None:
        """Go on only with the user's yes."""
        if self.yes:
            return
        if sys.stdin.isatty():
            print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was changed. Answer y, or pass --yes, to go ahead.")

    def help(self) -> str:
        """Return this command's help."""
        return self._context.get_help()


def _with_common_options(function: Command) -> Command:
    """Turn `function(shell, ...)` into a callback that takes the common options as well."""

    def callback(context: typer.Context, **arguments: Any) -> None:
        inherited = context.obj or {}  # options may also stand before the command's name
        own = {option.name: arguments.pop(option.name) for option in _COMMON}
        context.obj = own | {
            name: value for name, value in inherited.items() if not own[name] and value
        }
        if arguments.get("everywhere") and context.obj["project"]:
            raise InputError("--global and --project contradict each other. Give one.")
        if context.invoked_subcommand is None:
            function(Shell(context, context.obj), **arguments)

    first, *rest = inspect.signature(function).parameters.values()
    parameters = [first.replace(name="context", annotation=typer.Context), *rest, *_COMMON]
    vars(callback)["__signature__"] = inspect.Signature(parameters)
    callback.__annotations__ = {each.name: each.annotation for each in parameters}
    callback.__doc__ = function.__doc__
    return callback


def group(default: Command, about: str | None = None) -> typer.Typer:
    """Return a group of commands, which runs `default` when none of them is named.

    Its help is `about`, or else that of `default`.
    """
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True, help=about or default.__doc__)(
        _with_common_options(default)
    )
    return app


class _Command(TyperCommand):
    """Its help names no Python type, and lists only the arguments that have something to say."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        given = self.get_params(ctx)
        arguments = [(p.metavar, p.help) for p in given if isinstance(p, TyperArgument) and p.help]
        options = [p.get_help_record(ctx) for p in given if not isinstance(p, TyperArgument)]
        for title, rows in (("Arguments", arguments), ("Options", list(filter(None, options)))):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def add_commands(app: typer.Typer, *functions: Command) -> None:
    """Add commands under their functions' names."""
    for function in functions:
        name = function.__name__.strip("_").replace("_", "-")
        app.command(name, cls=_Command)(_with_common_options(function))
