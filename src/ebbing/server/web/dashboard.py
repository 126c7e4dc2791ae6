"""The dashboard's page, and what it asks about this machine, which only the owner may."""

import mimetypes
from collections.abc import Callable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ebbing.admin.status import gather
from ebbing.client import Client, Daemon
from ebbing.core.caller import Caller
from ebbing.core.errors import AccessError, DaemonError
from ebbing.core.plain import to_plain
from ebbing.core.profile import PARAMETERS
from ebbing.engine.context import Engine
from ebbing.server.replies import json_reply
from ebbing.server.web.door import Door

_PAGE = Path(__file__).parent / "assets" / "index.html"
_WAKE_SECONDS = 60


class _OpenClient(Client):
    """A client on the server's open home, which spares loading the index a second time."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        super().__init__(engine.home, caller)
        self._engine = engine

    def engine(self, *, downloads: bool = False) -> Engine:
        return self._engine


def routes(door: Door) -> list[Route]:
    """Return the page at `/`, and the routes under `/dashboard`."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, which stops modules

    def for_owner(name: str, act: Callable[[Client], object]) -> Route:
        def handle(request: Request, _body: bytes) -> Response:
            caller = door.calls(request).caller
            if not caller.has("owner"):
                raise AccessError("Only the user may do that. Run `ebbing dashboard` there.")
            return json_reply(to_plain(act(_OpenClient(door.engine, caller))))

        return Route(f"/dashboard/{name}", door.endpoint(handle), methods=["POST"])

    choices = {name: each.metadata.get("choices") for name, each in PARAMETERS.items()}
    return [
        Route("/dashboard/choices", door.endpoint(lambda *_: json_reply(choices))),
        Route("/", door.endpoint(lambda *_: HTMLResponse(_PAGE.read_bytes()))),
        for_owner("status", gather),
        for_owner("wake", lambda client: _wake(client.daemon)),
        for_owner("restart", lambda client: _restart(client.daemon)),
    ]


def _wake(daemon: Daemon) -> object:
    try:
        daemon.start()
        return daemon.request("/wake", {}, _WAKE_SECONDS)
    except OSError:
        raise DaemonError("The daemon does not answer. `ebbing daemon logs` tells why.") from None


def _restart(daemon: Daemon) -> object:
    daemon.stop()
    return _wake(daemon)
