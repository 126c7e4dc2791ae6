"""MCP over streamable HTTP, and over the older SSE transport. Each call shows its own token."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ebbing.core.errors import InputError
from ebbing.mcp import toolsets
from ebbing.mcp.session import make_server
from ebbing.server.replies import refusal
from ebbing.server.web.door import Door

_ANY_SIZE = 2**31  # the gate has its own limit


class Assistants:
    """The MCP routes. The URL names the toolset, the project and the agent."""

    def __init__(self, door: Door) -> None:
        self._door = door
        self._events = SseServerTransport("/messages/", max_request_body_size=_ANY_SIZE)
        self._managers = {
            name: StreamableHTTPSessionManager(
                make_server(toolsets.offer(name), lambda request: door.calls(request, "mcp")),
                json_response=True,
                stateless=True,
                max_request_body_size=_ANY_SIZE,
            )
            for name in toolsets.NAMES
        }
        self.routes = [
            Route("/mcp", _Raw(self._streamable)),
            Route("/sse", _Raw(self._stream), methods=["GET"]),
            Route("/messages/", _Raw(self._events.handle_post_message), methods=["POST"]),
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The routes work within this."""
        async with AsyncExitStack() as stack:
            for manager in self._managers.values():
                await stack.enter_async_context(manager.run())
            yield

    def _toolset(self, scope: Scope) -> str:
        return toolsets.checked(Request(scope).query_params.get("toolset", self._door.toolset))

    async def _streamable(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._managers[self._toolset(scope)].handle_request(scope, receive, send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A message is posted to a URL of the transport's making, so it takes this one's query."""
        server = make_server(
            toolsets.offer(self._toolset(scope)),
            lambda posted: self._door.calls(
                Request({**posted.scope, "query_string": scope["query_string"]}), "mcp"
            ),
        )
        async with self._events.connect_sse(scope, receive, send) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())


@dataclass(frozen=True)
class _Raw:
    """An endpoint that sends its own reply; Starlette would wrap a plain function."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except InputError as error:
            await refusal(error, 400)(scope, receive, send)
