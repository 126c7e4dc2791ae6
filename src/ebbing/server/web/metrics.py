"""Counts and times of requests, for Prometheus. No label holds anything that a client chose."""

import time
from collections.abc import Container

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ebbing.core import problems
from ebbing.core.home import Home

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """One server's."""

    def __init__(self, home: Home, paths: Container[str]) -> None:
        self._paths, self._registry = paths, (own := CollectorRegistry())
        ProcessCollector(registry=own)
        self._requests = Counter("ebbing_requests", "Requests.", ["path", "status"], registry=own)
        self._seconds = Histogram(
            "ebbing_request_seconds", "Time to answer.", ["path"], buckets=_BUCKETS, registry=own
        )
        size = Gauge("ebbing_store_bytes", "The store's size on disk.", registry=own)
        size.set_function(lambda: _size(home))
        faults = Gauge("ebbing_open_problems", "Faults that `ebbing status` shows.", registry=own)
        faults.set_function(lambda: len(problems.open_problems(home)))

    def reply(self) -> Response:
        """Answer a scrape."""
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    def around(self, app: ASGIApp) -> ASGIApp:
        """Return an application that counts what another answers."""

        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            started, path = time.perf_counter(), scope.get("path", "")
            path = path if path in self._paths else "other"

            async def send_counted(message: Message) -> None:
                if message["type"] == "http.response.start":
                    self._requests.labels(path, message["status"]).inc()
                    self._seconds.labels(path).observe(time.perf_counter() - started)
                await send(message)

            await app(scope, receive, send_counted)

        return counted


def _size(home: Home) -> int:
    """With PostgreSQL, that of this node's cache."""
    return sum(
        path.stat().st_size for path in (home.store, *home.cache.glob("*.db")) if path.exists()
    )
