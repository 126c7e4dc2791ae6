"""What every request passes first: its host and origin, its token, the rate and the size."""

import math
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ebbing.core.errors import AccessError, EbbingError, LimitError
from ebbing.core.settings import Settings, listed
from ebbing.core.tokens import Token
from ebbing.server.replies import failure, refusal
from ebbing.server.web.door import Door
from ebbing.store import tokens

_OPEN = frozenset({"/", "/docs", "/openapi.json", "/health", "/imi/health", "/session/open"})
_OPEN_BYTES, _BURST_SECONDS = 1_000, 5
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; object-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    """ASGI middleware. Only what holds nothing of memory is open without a token."""

    def __init__(self, app: ASGIApp, door: Door) -> None:
        self._app, self._door = app, door
        self._full_at: dict[str, float] = {}  # when each token's allowance is whole again

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request, or pass it on with its token and its whole body."""
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            passed = await self._admit(Request(scope, receive))
        except EbbingError as error:
            passed = failure(self._door.engine.home, error)
        except ClientDisconnect:
            return None
        if isinstance(passed, Response):
            return await passed(scope, receive, send_with_headers)
        unread: list[Message] = [{"type": "http.request", "body": passed}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send_with_headers)

    async def _admit(self, request: Request) -> Response | bytes:
        in_force, path = self._door.settings, request.scope["path"]
        _check_site(request, in_force)
        if path in _OPEN or path.startswith("/assets/"):
            return await _body(request, _OPEN_BYTES, "")
        may_wait = self._door.engine.store.is_shared  # a reader of the embedded store never does
        token = await run_in_threadpool(self._token, request) if may_wait else self._token(request)
        if token is None:
            message = (
                "That token is unknown or revoked."
                if "authorization" in request.headers
                else "There is no token."
            )
            cure = "Make one with `ebbing token create NAME`; send `Authorization: Bearer TOKEN`."
            return refusal(AccessError(f"{message} {cure}"), 401, {"WWW-Authenticate": "Bearer"})
        if wait := self._wait(token, in_force.serve_rate):
            limit = f"This token may make {in_force.serve_rate} requests a second."
            error = LimitError(f"{limit} Slow down, or raise the setting `serve_rate`.")
            return refusal(error, 429, {"Retry-After": str(math.ceil(wait))})
        request.state.token = token
        most = int(in_force.serve_body_mb * 1e6)
        return await _body(request, most, ", or raise the setting `serve_body_mb`")

    def _token(self, request: Request) -> Token | None:
        scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            return None
        if session := self._door.sessions.with_secret(secret.strip()):
            return session
        with self._door.engine.store.common.read() as connection:
            return tokens.with_secret(connection, secret.strip())

    def _wait(self, token: Token, rate: int) -> float:
        """Count a request against a leaky bucket. Returns the seconds to wait if that is full."""
        now = time.monotonic()
        full_at = max(self._full_at.get(token.name, now), now) + 1 / rate
        if full_at - now > _BURST_SECONDS:
            return full_at - now - _BURST_SECONDS
        self._full_at[token.name] = full_at
        return 0


def _check_site(request: Request, in_force: Settings) -> None:
    """A web page can reach a local port by a name of its own, or from its own origin."""
    names = {"localhost", *(name.lower() for name in listed(in_force.serve_hosts))}
    host = request.headers.get("host", "").lower()
    if (name := _host_name(f"//{host}")) not in names and not _is_address(name):
        raise AccessError("The Host header is not this server's. Add its name to `serve_hosts`.")
    origin = request.headers.get("origin")
    is_own = origin is None or origin.lower() in (f"http://{host}", f"https://{host}")
    if not is_own and _host_name(origin or "") not in names - {"localhost"}:
        raise AccessError("The Origin header is another site's. Call from a server, not a page.")


def _host_name(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return ip_address(name) is not None
    return False


async def _body(request: Request, most: int, cure: str) -> Response | bytes:
    """What is too large is still read to its end, unkept, or its sender would not hear why."""
    body, size = bytearray(), 0
    declared = request.headers.get("content-length", "0")
    awaits_leave = "expect" in request.headers and declared.isdecimal() and int(declared) > most
    if not awaits_leave:
        async for piece in request.stream():
            size += len(piece)
            if size <= most:
                body += piece
            elif size > 10 * most + 1e8:
                break
    if awaits_leave or size > most:
        return refusal(LimitError(f"The body is over {most:,} bytes. Send less{cure}."), 413)
    return bytes(body)
