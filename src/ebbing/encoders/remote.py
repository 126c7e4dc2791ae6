"""An embedding model behind a URL: OpenAI's `/embeddings`, or a plain `/embed`."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from ebbing.core import problems
from ebbing.core.arrays import Floats
from ebbing.core.errors import ModelError
from ebbing.core.generation import Generation
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders.alignment import own_width

_BATCH, _MOST_CHARACTERS, _MOST_BYTES = 32, 2_000, 1 << 25
_BACK_OFF = 20  # times as long as a failure took, during which it is not asked


def is_url(name: str) -> bool:
    """Tell whether a model is named by a URL."""
    return name.startswith(("http://", "https://"))


def describe(url: str, served_as: str | None, home: Home, settings: Settings) -> Generation:
    """Find out which protocol a URL speaks, and its model's name and width."""
    url, path = url.rstrip("/"), urlsplit(url).path.rstrip("/")
    if urlsplit(url).username or urlsplit(url).query:
        raise ModelError("Give a URL with no key in it. A key goes in `embedder_key_file`.")
    endings = [""] if path.endswith(("/embed", "/embeddings")) else ["/embeddings", "/embed"]
    failures = []
    for ending in endings if path else ["/embed", "/v1/embeddings"]:
        found = Generation(url + ending, served_as or "", "server", "", "", 0)
        try:
            name, vectors = Remote(found, home, settings).ask(["Hello"], as_cues=False)
            return replace(found, revision=served_as or name, width=vectors.shape[1])
        except ModelError as error:
            failures.append(error)
    raise min(failures, key=lambda error: "status 404" in str(error))


class Remote:
    """The server of one generation."""

    def __init__(self, generation: Generation, home: Home, settings: Settings) -> None:
        self._url, self._name, self._width = (
            generation.model,
            generation.revision,
            own_width(generation),
        )
        self._home, self._settings, self._up_at = home, settings, 0.0

    @property
    def is_up(self) -> bool:
        """A server that hangs costs one call its patience; one that refuses is tried each time."""
        return time.monotonic() >= self._up_at

    def encode(self, texts: Sequence[str], *, as_cues: bool) -> Floats:
        """Return the server's vectors. A failure shows in `status` until it answers again."""
        began = time.monotonic()
        try:
            batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
            found = [self.ask(batch, as_cues=as_cues)[1] for batch in batches]
            if any(each.shape[1] != self._width for each in found):
                raise self._failure("changed the width of its vectors")
        except ModelError as error:
            if (took := time.monotonic() - began) > 1:
                self._up_at = time.monotonic() + min(took * _BACK_OFF, 120)
            problems.report(self._home, "model", str(error))
            raise
        problems.clear(self._home, "model")
        return np.concatenate(found)

    def knows(self, word: str) -> bool:
        """Its vocabulary is unknown, so only a long word is taken for a slip."""
        return len(word) < 7

    def ask(self, texts: Sequence[str], *, as_cues: bool) -> tuple[str, Floats]:
        """Return the server's name for its model, and its vectors."""
        texts = [text[:_MOST_CHARACTERS] if text.strip() else "." for text in texts]
        try:
            if self._url.endswith("/embed"):
                reply = self._post(
                    {"texts": texts, "input_type": "query" if as_cues else "document"}
                )
                vectors, width = np.array(reply["vectors"], np.float32), reply["dimensions"]
                if self._name and reply["model"] != self._name:
                    raise self._failure(f"serves another model than {self._name}")
            else:
                reply = self._post({"model": self._name or "default", "input": texts})
                ordered = sorted(reply["data"], key=lambda each: each.get("index", 0))
                vectors = np.array([each["embedding"] for each in ordered], np.float32)
                width = vectors.shape[1]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("answered with no embeddings") from None
        if vectors.shape != (len(texts), width) or not width or not np.isfinite(vectors).all():
            raise self._failure("gave a wrong count or width of vectors")
        return str(reply.get("model") or ""), vectors

    def _post(self, body: dict[str, Any]) -> Any:
        from ebbing.core.http import post

        key_file, timeout = self._settings.embedder_key_file, self._settings.embedder_timeout
        try:
            return json.loads(
                post(self._url, body, key_file=key_file, timeout=timeout, most=_MOST_BYTES)
            )
        except (OSError, HTTPException) as error:
            status = getattr(error, "code", None)
            raise self._failure(
                f"answered with status {status}" if status else "did not answer"
            ) from None

    def _failure(self, what: str) -> ModelError:
        return ModelError(
            f"The embedder at {self._url} {what}. Check that it runs, its model's name, "
            "`embedder_key_file` and `embedder_timeout`."
        )
