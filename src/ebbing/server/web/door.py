"""What the routes share: the open home, and who each request is from."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from ebbing.api.table import Local
from ebbing.core import settings
from ebbing.core.caller import Caller
from ebbing.core.tokens import Token
from ebbing.engine.context import Engine
from ebbing.server.replies import failure
from ebbing.server.web.sessions import Sessions

Handler = Callable[[Request, bytes], Response]


@dataclass(frozen=True)
class Door:
    """One server."""

    engine: Engine
    overrides: Mapping[str, str]
    toolset: str  # for an MCP client that names none
    sessions: Sessions = field(default_factory=Sessions)

    @property
    def settings(self) -> settings.Settings:
        """Those in force now."""
        return settings.load(self.engine.home, self.overrides)

    def calls(self, request: Request, source: str = "http") -> Local:
        """Return the operations as the request's token may run them, where its URL says."""
        token: Token = request.state.token
        is_owner = token.access == "owner" and source == "http"
        place = request.query_params
        caller = Caller(
            user=token.user,
            access=token.access,
            confined_to=token.projects,
            trust="user" if is_owner else "agent",
            source="dashboard" if is_owner else source,
            project=place.get("project"),
            agent=place.get("agent", None if is_owner else token.name),
            branch=place.get("branch"),
            overrides=self.overrides,
        )
        return Local(self.engine, caller)

    def endpoint(self, handle: Handler) -> Callable[[Request], Awaitable[Response]]:
        """Run a handler in a thread, and answer for whatever it raises."""

        def guarded(request: Request, body: bytes) -> Response:
            try:
                return handle(request, body)
            except Exception as error:
                return failure(self.engine.home, error)

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(guarded, request, await request.body())

        return endpoint
