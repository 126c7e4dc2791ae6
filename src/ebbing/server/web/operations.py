"""`POST /v1/<operation>`, in pages where it returns a list."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from ebbing.api import table
from ebbing.core.errors import InputError
from ebbing.core.ids import derived_id
from ebbing.server.replies import json_object, json_reply
from ebbing.server.web.door import Door

PER_PAGE, MOST_PER_PAGE = 50, 1_000
_LINES_AT_A_TIME = 500
_IN_THE_URL = ("project", "agent", "branch", "page", "per_page")


def routes(door: Door) -> list[Route]:
    """Return the routes under `/v1`."""

    def export(request: Request, body: bytes) -> Response:
        arguments = _arguments(request, body)
        project = arguments.pop("project", None)
        if arguments:
            raise InputError("`export` has one argument: project.")
        pieces = _pieces(table.export(door.engine, door.calls(request).caller, project))
        first = next(pieces, "")  # an error comes now, while it can still be told
        return StreamingResponse(chain([first], pieces), media_type="application/x-ndjson")

    def operation(request: Request, body: bytes) -> Response:
        found, caller = table.find(request.path_params["name"]), door.calls(request).caller
        arguments = _arguments(request, body)
        if key := request.headers.get("idempotency-key"):
            sender = request.state.token.name, caller.user, caller.project
            caller = replace(caller, write_id=derived_id("request", *sender, found.name, key))
        if "project" in arguments and "project" not in found.arguments.model_fields:
            raise InputError(f"Name the project in the URL: /v1/{found.name}?project=NAME.")
        if not {"page", "per_page"} & request.query_params.keys():
            return json_reply(table.run(door.engine, caller, found.name, arguments))
        if not is_paged(found):
            raise InputError(f"`{found.name}` has no pages. Leave out `page` and `per_page`.")
        page, size = _count(request, "page", 1, 10**6), _count(request, "per_page", PER_PAGE)
        if "limit" in found.arguments.model_fields:  # one that is given caps all pages together
            given = arguments.get("limit")
            most = page * size + 1
            if given is None or (isinstance(given, int) and given > most):
                arguments["limit"] = most
        whole = table.run(door.engine, caller, found.name, arguments)
        onward = request.url.include_query_params(page=page + 1)
        link = {"Link": f'<{onward.path}?{onward.query}>; rel="next"'}
        return json_reply(
            whole[(page - 1) * size : page * size], 200, link if len(whole) > page * size else None
        )

    return [
        Route("/v1/export", door.endpoint(export), methods=["POST"]),
        Route("/v1/{name}", door.endpoint(operation), methods=["POST"]),
    ]


def _arguments(request: Request, body: bytes) -> dict[str, Any]:
    """A mistyped `project` in the URL must not make a write global."""
    if request.query_params.keys() - _IN_THE_URL:
        known = ", ".join(_IN_THE_URL)
        raise InputError(f"The URL takes only these: {known}. Put arguments in the body, as JSON.")
    return json_object(body)


def is_paged(operation: table.Operation) -> bool:
    """Asking for another page must not write again."""
    return operation.returns_list and operation.needs.access == "read"


def _count(request: Request, name: str, default: int, most: int = MOST_PER_PAGE) -> int:
    given = request.query_params.get(name, str(default))
    if not (given.isascii() and given.isdecimal() and len(given) < 9 and 1 <= int(given) <= most):
        raise InputError(f"`{name}` must be a whole number from 1 to {most:,}.")
    return int(given)


def _pieces(lines: Iterator[dict[str, Any]]) -> Iterator[str]:
    while some := list(islice(lines, _LINES_AT_A_TIME)):
        yield "".join(f"{json.dumps(line)}\n" for line in some)
