"""`memory.models`."""

import os

from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core.generation import Embedding
from ebbing.intake import reembedding


class Models(Operations):
    """The embedding model, which all users of a store share. No door but this one changes it."""

    @operation("read")
    def status(self) -> Embedding:
        """Return the model in use, the languages that were added, and how far a move has got."""
        return reembedding.embedding(self._context())

    def reembed(
        self, model: str | os.PathLike[str] | None = None, *, served_as: str | None = None
    ) -> Embedding:
        """Move the store to another model. Recall keeps working, and a rerun goes on after a kill.

        Args:
            model: A name on Hugging Face, a folder, a URL or "default". None finishes a move,
                or follows the store's server to the model that it runs now.
            served_as: The model's name at a URL.
        """
        name = os.fspath(model) if isinstance(model, os.PathLike) else model
        name = None if name is None else check.text(name, "model").strip()
        reembedding.reembed(self._context(), name, served_as, lambda *_: None)
        return self.status()

    def add_languages(self, *codes: str, keep_model: bool | None = None) -> Embedding:
        """Move the store to the multilingual model, for languages such as "de".

        Args:
            codes: Codes or English names.
            keep_model: Stay on the model in use. It must be given if you chose that model.
        """
        reembedding.add_languages(
            self._context(), check.labels(codes, "codes"), lambda *_: None, keep_model=keep_model
        )
        return self.status()

    def remove_languages(self, *codes: str) -> Embedding:
        """Take languages away. Without any, the store goes back to the default model."""
        reembedding.remove_languages(self._context(), check.labels(codes, "codes"), lambda *_: None)
        return self.status()
