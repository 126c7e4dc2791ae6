"""All of the routes, behind the gate."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ebbing.api import arguments as check
from ebbing.api.table import OPERATIONS
from ebbing.core.errors import AccessError, InputError, NotFoundError
from ebbing.core.plain import to_plain
from ebbing.core.version import VERSION
from ebbing.server.replies import json_object, json_reply, refusal
from ebbing.server.web import dashboard, imi, openapi, operations, reference
from ebbing.server.web.assistants import Assistants
from ebbing.server.web.door import Door
from ebbing.server.web.gate import Gate
from ebbing.server.web.metrics import Metrics
from ebbing.store.database import value

ASSETS = Path(__file__).parent / "assets"


def make_site(door: Door) -> ASGIApp:
    """Return the application."""
    assistants, paths = Assistants(door), {f"/v1/{name}" for name in OPERATIONS}
    metrics = Metrics(door.engine.home, paths)
    routes = [
        *operations.routes(door),
        *assistants.routes,
        *imi.routes(door),
        *dashboard.routes(door),
        *_about_the_server(door, metrics),
    ]
    paths |= {route.path for route in routes}
    app = Starlette(
        routes=[*routes, Mount("/assets", StaticFiles(directory=ASSETS))],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lambda _: assistants.running(),
    )
    app.router.redirect_slashes = False
    return metrics.around(Gate(app, door))


def _about_the_server(door: Door, metrics: Metrics) -> list[Route]:
    def health(_request: Request, _body: bytes) -> Response:
        with door.engine.store.common.read() as connection:
            value(connection, "SELECT count(*) FROM meta")
        return json_reply({"status": "ok", "version": VERSION})

    def scrape(request: Request, _body: bytes) -> Response:
        if request.state.token.projects:
            raise AccessError("Metrics span all projects. Use a token that is not confined.")
        return metrics.reply()

    def open_session(_request: Request, body: bytes) -> Response:
        code = check.text(json_object(body).get("code"), "code")
        return json_reply({"token": door.sessions.redeem(code)})

    endpoint = door.endpoint
    return [
        Route("/health", endpoint(health)),
        Route("/imi/health", endpoint(health)),
        Route("/metrics", endpoint(scrape)),
        Route("/openapi.json", endpoint(lambda *_: json_reply(openapi.document()))),
        Route("/docs", endpoint(lambda *_: HTMLResponse(reference.page()))),
        Route("/session", endpoint(lambda request, _: json_reply(to_plain(request.state.token)))),
        Route("/session/open", endpoint(open_session), methods=["POST"]),
    ]


async def _no_such_route(_request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "GET")
        return refusal(InputError(f"This path takes {allowed}. Use that."), 405, error.headers)
    return refusal(NotFoundError("There is no such path. /docs lists them."), 404)
