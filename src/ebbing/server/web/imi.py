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


_ROUTES: dict[str, tuple[str, type[_Body], Callable[..., Any]]] = {
    "/encode": ("POST", _Encode, encoding.encode),
    "/navigate": ("POST", _Navigate, navigating.navigate),
    "/dream": ("POST", _Body, measuring.dream),
    "/search-actions": ("POST", _SearchActions, navigating.search_actions),
    "/graph/link": ("POST", _Link, encoding.link),
    "/stats": ("GET", _Body, measuring.stats),
}


def routes(door: Door) -> list[Route]:
    """Return the routes under `/imi`. Its `/health` is the server's own."""

    def route(path: str, method: str, shape: type[_Body], run: Callable[..., Any]) -> Route:
        def handle(request: Request, body: bytes) -> Response:
            arguments = _checked(shape, json_object(body))
            return json_reply(to_plain(run(door.calls(request, "imi"), **arguments)))

        return Route(f"/imi{path}", door.endpoint(handle), methods=[method])

    described = Route("/imi/openapi.json", door.endpoint(lambda *_: json_reply(_document())))
    return [*(route(path, *each) for path, each in _ROUTES.items()), described]


def _document() -> dict[str, Any]:
    """The OpenAPI document of these routes."""
    paths = {}
    for path, (method, shape, run) in _ROUTES.items():
        about: dict[str, Any] = {
            "operationId": run.__name__,
            "responses": {"200": {"description": "A JSON object with IMI's fields."}},
        }
        if shape.model_fields:
            schema = shape.model_json_schema() | {"title": run.__name__}
            body = {"application/json": {"schema": schema}}
            about["requestBody"] = {"required": True, "content": body}
        paths[path] = {method.lower(): about}
    return {
        "openapi": "3.1.0",
        "info": {"title": "IMI's routes on Ebbing", "version": VERSION},
        "servers": [{"url": "/imi"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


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
