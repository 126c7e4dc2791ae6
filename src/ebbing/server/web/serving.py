"""A server's life: bind a port, open the home, and serve until told to stop."""

import errno
import logging
import socket
import threading
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from ebbing.api.table import Local
from ebbing.core import settings
from ebbing.core.caller import Caller
from ebbing.core.errors import EbbingError, ServerError
from ebbing.core.home import Home
from ebbing.engine.context import Engine
from ebbing.mcp import toolsets
from ebbing.server.web.door import Door
from ebbing.server.web.site import make_site

_QUEUE_SECONDS = 60  # for a recall's slot. A hook can't wait, but a client would rather than retry


class WebServer:
    """Listening from its making on, so that its address can be told before it serves."""

    def __init__(self, home: Home, host: str, port: int, toolset: str = toolsets.DEFAULT) -> None:
        overrides = {settings.variable("recall_wait"): str(_QUEUE_SECONDS)}
        overrides |= settings.environment_overrides()
        settings.load(home, overrides)
        self.door = Door(Engine(home), overrides, toolsets.checked(toolset))
        self._listener = _listen(host, port)
        config = uvicorn.Config(
            make_site(self.door),
            loop="asyncio",
            http="h11",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)

    @property
    def url(self) -> str:
        """Where a program on this machine reaches it."""
        host, port = self._listener.getsockname()[:2]
        host = "localhost" if ip_address(host).is_unspecified else host
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    @property
    def is_private(self) -> bool:
        """Whether only this machine can reach it."""
        return ip_address(self._listener.getsockname()[0]).is_loopback

    def run(self) -> None:
        """Serve until `stop`, or in the main thread until a signal."""
        for library in ("mcp", "uvicorn"):  # their messages may quote a request
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        threading.Thread(target=self._warm_up, daemon=True).start()
        try:
            self._server.run(sockets=[self._listener])
        finally:
            self.door.engine.close()

    def stop(self) -> None:
        """Have `run` return, from any thread."""
        self._server.should_exit = True

    def _warm_up(self) -> None:
        with suppress(EbbingError):  # the first request will tell
            Local(self.door.engine, Caller(overrides=self.door.overrides)).call(
                "recall", cue="warm"
            )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1_024)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise ServerError(f"Port {port} is in use. Give another with --port.") from None
        cause = getattr(error, "strerror", None) or "not an address"
        raise ServerError(f"Can't listen on {host}:{port} ({cause}). Check both.") from None
    # Accepted sockets inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
