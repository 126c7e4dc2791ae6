"""Asking an OpenAI-compatible endpoint."""

import json
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from ebbing.core.errors import ModelError
from ebbing.core.http import post
from ebbing.core.settings import Settings

_MOST_TOKENS, _MOST_BYTES = 400, 1 << 20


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
    key_file, timeout = settings.llm_key_file, settings.llm_timeout
    return post(url, body, key_file=key_file, timeout=timeout, most=_MOST_BYTES)
