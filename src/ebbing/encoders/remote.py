"""An embedding model behind a URL: OpenAI's `/embeddings`, or a plain `/embed`."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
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
from ebbing.encoders.alignment import Fingerprint, own_width

_PROBE = "The ferry leaves at 7, rain or shine."
_BATCH = 31  # and the probe; many servers take 32 at most
_FEWEST_CHARACTERS, _MOST_CHARACTERS, _MOST_BYTES = 40, 2_000, 1 << 25
_REFUSALS = (400, 413, 422)
_BACK_OFF = 20  # times as long as a failure took, during which it is not asked


def is_url(name: str) -> bool:
    """Tell whether a model is named by a URL."""
    return name.startswith(("http://", "https://"))


class ChangedError(ModelError):
    """The server runs another model than the one that a generation was made with."""


class _RefusedError(ModelError):
    """The server works, but does not take what was sent."""


def describe(url: str, served_as: str | None, home: Home, settings: Settings) -> Generation:
    """Find out which protocol a URL speaks, and its model's name and width."""
    url, path = url.rstrip("/"), _path_of(url)
    endings = [""] if path.endswith(("/embed", "/embeddings")) else ["/embeddings", "/embed"]
    failures = []
    for ending in endings if path else ["/embed", "/v1/embeddings"]:
        found = Generation(url + ending, served_as or "", "server", "", "", 0)
        try:
            name, vectors = Remote(found, home, settings).ask([_PROBE], as_cues=False)
        except ModelError as error:
            failures.append(error)
            continue
        if served_as and served_as != name and names_its_model(found.model):
            raise ModelError(f"{found.model} does not serve {served_as}. Check `--served-as`.")
        return replace(found, revision=served_as or name, width=vectors.shape[1])
    raise min(failures, key=lambda error: "status 404" in str(error))


def names_its_model(url: str) -> bool:
    """Tell whether the server chooses the model; on OpenAI's protocol, the client does."""
    return url.endswith("/embed")


def _path_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_usable = parts.hostname and parts.port != 0 and re.fullmatch("[!-~]+", url)
    except ValueError:
        is_usable = False
    if not is_usable:
        raise ModelError("That is not a usable URL. Give one such as http://localhost:8080/v1.")
    if parts.username or parts.query:
        raise ModelError("Give a URL with no key in it. A key goes in `embedder_key_file`.")
    return parts.path.rstrip("/")


class Remote:
    """The server of one generation.

    A server can change its model between any two requests, and keep its name and its width. So
    each request carries a probe sentence, whose vector must be the one that the generation keeps.
    """

    def __init__(self, generation: Generation, home: Home, settings: Settings) -> None:
        self._url, self._name = generation.model, generation.revision
        self._width, self._known = own_width(generation), Fingerprint.of(generation)
        self._home, self._settings, self._up_at = home, settings, 0.0

    @property
    def is_up(self) -> bool:
        """A server that hangs costs one call its patience; one that refuses is tried each time."""
        return time.monotonic() >= self._up_at

    def fingerprint(self) -> Fingerprint:
        """Return the generation's or, if it has none yet, take the one that it is held to."""
        if self._known is None:
            name, text = self.ask([_PROBE], as_cues=False)
            self._known = Fingerprint(name, np.vstack([text, self.ask([_PROBE], as_cues=True)[1]]))
        return self._known

    def verify(self) -> None:
        """Raise ChangedError if it serves another model now, and ModelError if it is down."""
        self._checked([], as_cues=False)

    def encode(self, texts: Sequence[str], *, as_cues: bool) -> Floats:
        """Return its vectors; zeros for a refused text. `status` shows a failure while it lasts."""
        began = time.monotonic()
        try:
            batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
            found = [self._batch(batch, as_cues=as_cues) for batch in batches]
        except ModelError as error:
            if (took := time.monotonic() - began) > 1:
                self._up_at = time.monotonic() + min(took * _BACK_OFF, 120)
            problems.report(self._home, "model", str(error))
            raise
        problems.clear(self._home, "model")
        return np.concatenate(found)

    def _batch(self, texts: Sequence[str], *, as_cues: bool) -> Floats:
        with suppress(_RefusedError):
            return self._checked(texts, as_cues=as_cues)
        self._checked([_PROBE], as_cues=as_cues)  # if it refuses this too, no text is to blame
        return self._in_pieces(texts, as_cues=as_cues)

    def _in_pieces(self, texts: Sequence[str], *, as_cues: bool) -> Floats:
        """Halve what was refused: a batch into two, and a single text to its start."""
        if len(texts) > 1:
            pieces = [texts[: len(texts) // 2], texts[len(texts) // 2 :]]
        elif (length := min(len(texts[0]), _MOST_CHARACTERS) // 2) >= _FEWEST_CHARACTERS:
            pieces = [[texts[0][:length]]]
        else:
            return np.zeros((1, self._width), np.float32)
        found = []
        for piece in pieces:
            try:
                found.append(self._checked(piece, as_cues=as_cues))
            except _RefusedError:
                found.append(self._in_pieces(piece, as_cues=as_cues))
        return np.concatenate(found)

    def _checked(self, texts: Sequence[str], *, as_cues: bool) -> Floats:
        name, vectors = self.ask([*texts, _PROBE], as_cues=as_cues)
        is_known = not self._known or self._known.fits(name, vectors[-1], as_cues=as_cues)
        is_named = not names_its_model(self._url) or name == self._name
        if not (is_known and is_named and vectors.shape[1] == self._width):
            raise ChangedError(
                f"The embedder at {self._url} serves another model than before, so its vectors "
                "are not used. Put the old one back, or run `ebbing reembed` to move to the new."
            )
        return vectors[:-1]

    def knows(self, word: str) -> bool:
        """Its vocabulary is unknown, so only a long word is taken for a slip."""
        return len(word) < 7

    def ask(self, texts: Sequence[str], *, as_cues: bool) -> tuple[str, Floats]:
        """Return the server's name for its model, and its vectors."""
        texts = [text[:_MOST_CHARACTERS] if text.strip() else "." for text in texts]
        try:
            if names_its_model(self._url):
                reply = self._post(
                    {"texts": texts, "input_type": "query" if as_cues else "document"}
                )
                vectors, width = np.array(reply["vectors"], np.float32), reply["dimensions"]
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
                f"answered with status {status}" if status else "did not answer",
                _RefusedError if status in _REFUSALS else ModelError,
            ) from None

    def _failure(self, what: str, kind: type[ModelError] = ModelError) -> ModelError:
        return kind(
            f"The embedder at {self._url} {what}. Check that it runs, its model's name, "
            "`embedder_key_file` and `embedder_timeout`."
        )
