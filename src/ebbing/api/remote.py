"""A `Memory`'s operations, run on a server over HTTP."""

import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import httpx2 as httpx
from pydantic import ValidationError

from ebbing.api import table
from ebbing.api.operation import Method, Operations, Remote
from ebbing.core.errors import InputError, ServerError, StoreError, error_named
from ebbing.core.ids import random_id
from ebbing.core.plain import to_plain

_TIMEOUT = httpx.Timeout(None, connect=10)  # a sleep takes as long as it takes
_DROPPED = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)
_SAFE_TWICE = ("remember",)  # beside those that only read


class Server(Remote):
    """One server, with a pool of connections. Thread-safe."""

    def __init__(self, url: str, token: str) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo:
            raise InputError("`url` must be like http://127.0.0.1:4477.")
        if not (token := token.strip()).isascii() or not token.isprintable() or not token:
            raise InputError("`token` is not one. `ebbing token create NAME` makes one.")
        self._url = url
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=_TIMEOUT,
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),  # no proxy for those
        )

    def run(
        self, group: Operations, method: Method, values: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        """Run an operation there, and return what it would have returned here."""
        operation = next(
            each
            for each in table.OPERATIONS.values()
            if each.method is method and isinstance(group, each.group)
        )
        given = inspect.signature(method).bind(group, *values, **named).arguments
        _, *names = given
        arguments = {name: given[name] for name in names[: len(values)]} | dict(named)
        place = {name: getattr(group._caller, name) for name in ("project", "agent", "branch")}
        with self._faults():
            request = self._http.build_request(
                "POST",
                f"/v1/{operation.name}",
                content=json.dumps(to_plain(arguments, zoned=_zoned), default=_listed),
                params={name: value for name, value in place.items() if value},
                headers={"Idempotency-Key": random_id()},
            )
            try:
                response = self._http.send(request)
            except _DROPPED:  # as when the server closes an idle connection
                if operation.needs.access != "read" and operation.name not in _SAFE_TWICE:
                    raise
                response = self._http.send(request)
            return operation.result.validate_python(json.loads(self._checked(response).content))

    def export(self, project: str | None) -> Iterator[dict[str, Any]]:
        """Yield the lines of an export."""
        body = json.dumps({"project": project})
        with self._faults(), self._http.stream("POST", "/v1/export", content=body) as response:
            yield from map(json.loads, self._checked(response).iter_lines())

    def close(self) -> None:
        """End the connections."""
        self._http.close()

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.status_code == 200:
            return response
        try:
            failure = json.loads(response.read())
            error = error_named(failure["error"], failure["message"])
        except (ValueError, LookupError, TypeError):
            status = response.status_code
            error = ServerError(f"{self._url} answered {status}, and not as Ebbing. Check the URL.")
        raise error

    @contextmanager
    def _faults(self) -> Iterator[None]:
        if self._http.is_closed:
            raise StoreError("This Memory is closed. Open a new one.")
        try:
            yield
        except httpx.HTTPError as error:
            raise ServerError(
                f"Can't reach {self._url} ({type(error).__name__}). Is `ebbing serve` running?"
            ) from error
        except (json.JSONDecodeError, ValidationError):
            raise ServerError(f"{self._url} did not answer as Ebbing. Check the URL.") from None


def _zoned(moment: datetime) -> datetime:
    """A naive time is local to the program, not to the server."""
    return moment if moment.tzinfo else moment.astimezone()


def _listed(value: Any) -> Any:
    """Sets and generators go as lists, as the methods take them."""
    try:
        return to_plain(list(value), zoned=_zoned)
    except TypeError:
        raise InputError(f"A {type(value).__name__} is not usable as an argument.") from None
