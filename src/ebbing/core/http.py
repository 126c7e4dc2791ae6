"""Posting JSON to a server that the user named."""

import json
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from ebbing.core.errors import ModelError
from ebbing.core.files import read_secret


class _NoRedirects(HTTPRedirectHandler):
    """Memory and the key go only to the address that the user named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def post(url: str, body: Mapping[str, Any], *, key_file: str, timeout: float, most: int) -> bytes:
    """Return about `most` bytes of the reply at most. Raises OSError or HTTPException."""
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    if key_file:
        request.add_header("Authorization", f"Bearer {_key(key_file)}")
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = build_opener(ProxyHandler({} if is_local else None), _NoRedirects)
    deadline, reply = time.monotonic() + timeout, bytearray()
    with opener.open(request, timeout=timeout) as response:
        while len(reply) < most and (piece := response.read1(1 << 20)):
            reply += piece
            if time.monotonic() > deadline:
                raise TimeoutError
    return bytes(reply)


def _key(path: str) -> str:
    try:
        return read_secret(path)
    except (OSError, UnicodeError):
        raise ModelError(f"Can't read a key from {path}. Check that `_key_file` setting.") from None
