"""Options that several commands take."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer


def text_option(about: str, metavar: str, panel: str | None = None) -> Any:
    """Return an option that takes one string."""
    return typer.Option(help=about, metavar=metavar, rich_help_panel=panel, show_default=False)


Id = Annotated[str, typer.Argument(help="A record's id, or its first few digits.", metavar="ID")]
Limit = Annotated[int, typer.Option("--limit", "-n", help="How many at most.", metavar="N")]
At = Annotated[str | None, text_option("When it was said, if not now.", "TIME")]
Text = Annotated[str | None, typer.Argument(help="The text; by default, stdin.", metavar="TEXT")]

_FILTERS = {
    "since": Annotated[str | None, text_option("From this date or time on.", "TIME", "Filters")],
    "until": Annotated[str | None, text_option("Up to this date or time.", "TIME", "Filters")],
    "conversation": Annotated[str | None, text_option("In this conversation.", "ID", "Filters")],
    "role": Annotated[str | None, text_option("Such as user or assistant.", "ROLE", "Filters")],
    "speaker": Annotated[str | None, text_option("Said by this speaker.", "NAME", "Filters")],
    "agent": Annotated[str | None, text_option("Such as claude or codex.", "NAME", "Filters")],
    "kind": Annotated[str | None, text_option("Such as turn or note.", "KIND", "Filters")],
    "tags": Annotated[
        list[str] | None,
        typer.Option("--tag", help="With this tag.", metavar="TAG", rich_help_panel="Filters"),
    ],
    "all_projects": Annotated[
        bool | None,
        typer.Option("--all-projects", "-a", help="In every project.", rich_help_panel="Filters"),
    ],
}


def with_filters(function: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's `**filters` out as options."""
    *own, _ = inspect.signature(function).parameters.values()
    filters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _FILTERS.items()
    ]
    vars(function)["__signature__"] = inspect.Signature([*own, *filters])
    return function
