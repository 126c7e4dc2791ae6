"""IMI's REST routes, under `/imi`."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ebbing.compat.imi import encoding, measuring, navigating
from ebbing.core.errors import InputError
from ebbing.core.plain import to_plain
from ebbing.core.version import VERSION
from ebbing.server.replies import json_object, json_reply
from ebbing.server.web.door import Door
from ebbing.store.database import value


class _Body(BaseModel):
    """As in IMI, a field that is not known is passed over. Defaults are the mapping's."""


class _Encode(_Body):
    experience: str
    tags: list[str] | None = None
    source: str | None = None
    context_hint: str | None = None


class _Navigate(_Body):
    query: str
    top_k: int | None = None
    zoom: str | None = None
    context: str | None = None
    relevance_weight: float | None = None
    positional_optimize: bool | None = None


class _SearchActions(_Body):
    action_query: str
    top_k: int | None = None


class _Link(_Body):
    source_id: str
    target_id: str
    edge_type: str | None = None
    label: str | None = None


def routes(door: Door) -> list[Route]:
    """Return the routes under `/imi`."""

    def route(method: str, path: str, shape: type[_Body], run: Callable[..., Any]) -> Route:
        def handle(request: Request, body: bytes) -> Response:
            arguments = _checked(shape, json_object(body))
            return json_reply(to_plain(run(door.calls(request, "imi"), **arguments)))

        return Route(f"/imi{path}", door.endpoint(handle), methods=[method])

    def health(_request: Request, _body: bytes) -> Response:
        """It takes no token, so it tells nothing of memory."""
        with door.engine.database.read() as connection:
            value(connection, "SELECT count(*) FROM meta")
        return json_reply({"status": "ok", "version": VERSION})

    return [
        route("POST", "/encode", _Encode, encoding.encode),
        route("POST", "/navigate", _Navigate, navigating.navigate),
        route("POST", "/dream", _Body, measuring.dream),
        route("POST", "/search-actions", _SearchActions, navigating.search_actions),
        route("POST", "/graph/link", _Link, encoding.link),
        route("GET", "/stats", _Body, measuring.stats),
        Route("/imi/health", door.endpoint(health)),
    ]


def _checked(shape: type[_Body], given: dict[str, Any]) -> dict[str, Any]:
    """An error never repeats a value."""
    try:
        return shape.model_validate(given).model_dump(exclude_none=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name = next(iter(first["loc"]), "The body")
        if first["type"] == "missing":
            raise InputError(f"This route needs `{name}`. Give it.") from None
        raise InputError(f"`{name}` is not usable: {first['msg']}.") from None
