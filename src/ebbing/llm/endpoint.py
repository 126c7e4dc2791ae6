"""Asking an OpenAI-compatible endpoint."""

import json
import time
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from ebbing.core.errors import ModelError
from ebbing.core.settings import Settings

_MOST_TOKENS, _MOST_BYTES = 400, 1 << 20


class _NoRedirects(HTTPRedirectHandler):
    """Memory and the key go only to the address that the user named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def complete(settings: Settings, prompt: str, schema: Mapping[str, Any]) -> str:
    """Return the reply, which is held to a JSON Schema if the server can do that."""
    body = {
        "model": settings.llm_model or "default",
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
        "max_tokens": _MOST_TOKENS,
    }
    shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    try:
        try:
            reply = _post(settings, body | {"response_format": shape})
        except HTTPError as error:
            if error.code not in (400, 422):
                raise
            reply = _post(settings, {name: body[name] for name in ("model", "messages")})
        return str(json.loads(reply)["choices"][0]["message"]["content"])
    except HTTPError as error:
        raise ModelError(
            f"The LLM answered with status {error.code}. "
            "Check `llm`, `llm_model` and `llm_key_file`."
        ) from None
    except (OSError, HTTPException):
        raise ModelError(
            "The LLM did not answer in time. Check that it runs, or raise `llm_timeout`."
        ) from None
    except (ValueError, LookupError, TypeError):
        raise ModelError("The `llm` URL gave no chat completion. It usually ends in /v1.") from None


def _post(settings: Settings, body: Mapping[str, Any]) -> bytes:
    url = settings.llm.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    if settings.llm_key_file:
        request.add_header("Authorization", f"Bearer {_key(settings.llm_key_file)}")
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = build_opener(ProxyHandler({} if is_local else None), _NoRedirects)
    deadline, reply = time.monotonic() + settings.llm_timeout, b""
    with opener.open(request, timeout=settings.llm_timeout) as response:
        while len(reply) < _MOST_BYTES and (piece := response.read1(_MOST_BYTES)):
            reply += piece
            if time.monotonic() > deadline:
                raise TimeoutError
    return reply


def _key(path: str) -> str:
    try:
        return Path(path).expanduser().read_text("utf-8-sig").strip()
    except (OSError, UnicodeError):
        raise ModelError(f"Can't read the LLM's key from {path}. Check `llm_key_file`.") from None
