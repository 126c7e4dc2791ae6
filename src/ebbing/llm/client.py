"""Asking through a program's own client, which has the interface of OpenAI's."""

import warnings
from dataclasses import dataclass
from typing import Any

from ebbing.core.errors import ModelError
from ebbing.core.settings import Settings

_AT_OPENAI = "gpt-4o-mini"


@dataclass(frozen=True)
class ChatClient:
    """Stands in for the setting `llm`. `model` stands in for `llm_model`."""

    client: Any
    model: str | None = None

    def __call__(self, settings: Settings, prompt: str) -> str:
        """Return the reply."""
        try:
            reply = self.client.chat.completions.create(
                model=self.model or settings.llm_model or self._usual_model(),
                messages=[{"role": "user", "content": prompt}],
                response_format={"type": "json_object"},
            )
            return str(reply.choices[0].message.content)
        except Exception as error:  # a foreign client has errors of its own, which may quote text
            message = f"`llm_client` failed with {type(error).__name__}. Check it and `llm_model`."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
            raise ModelError(message) from None

    def _usual_model(self) -> str:
        """A server of one's own, such as Ollama, is asked what it has."""
        url = getattr(self.client, "base_url", None)
        if not str(url).startswith("http") or "openai." in str(url):
            return _AT_OPENAI
        names = [str(model.id) for model in self.client.models.list()]
        return next((name for name in names if "embed" not in name), _AT_OPENAI)
