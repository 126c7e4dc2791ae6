"""The models that Ebbing uses, and fetching them ahead of need."""

from collections.abc import Sequence
from dataclasses import dataclass

from ebbing.core.errors import ModelError
from ebbing.core.generation import Embedding, Generation
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders import files, local, media, remote
from ebbing.text.plurals import counted

_MOST_IDS = 5
_FIXED = {
    "default": (files.EMBEDDING_MODEL, "recall"),
    "entailment": (files.ENTAILMENT_MODEL, "changes and causes"),
    "arbiter": (files.ARBITER_MODEL, "a second opinion on changes; `check`"),
    "pictures": (files.PICTURE_MODEL, "what a picture shows"),
    "speech": (files.SPEECH_MODEL, "recordings"),
}


@dataclass(frozen=True, slots=True)
class Listed:
    """One model."""

    name: str
    model: str
    serves: str
    on_disk: bool


def listing(settings: Settings) -> list[Listed]:
    """Return the models that have a short name."""
    other = Generation(files.MULTILINGUAL, files.PINNED[files.MULTILINGUAL], "mean", "", "", 0)
    return [
        *(
            Listed(name, own.name, serves, not files.missing_files(own, settings))
            for name, (own, serves) in _FIXED.items()
        ),
        Listed(
            "multilingual",
            other.model,
            "recall, after `lang add`",
            local.is_on_disk(other, settings),
        ),
    ]


def unfinished_move(model: str, parts_left: int) -> str:
    """Say how much of a move to another model is left."""
    left = counted(parts_left, "passage")
    return f"The move to {model} has {left} to go. `ebbing reembed` finishes it."


def warnings(found: Embedding) -> list[str]:
    """Return what the user should know of a store's model, each with its cure."""
    said = []
    if found.moving_to:
        said.append(unfinished_move(found.moving_to, found.parts_left))
    elif found.languages and found.english_only:
        codes = " ".join(found.languages)
        said.append(
            f"{found.model} reads English only, so other languages are found mostly by their "
            f"words. Run `ebbing lang add {codes}`, or `ebbing lang remove {codes}`."
        )
    if found.refused:
        ids = ", ".join(found.refused[:_MOST_IDS]) + ", …" * (len(found.refused) > _MOST_IDS)
        said.append(
            f"The embedder refused a passage of {counted(len(found.refused), 'record')} ({ids}), "
            "which only its words will find. Reword it with `ebbing correct`."
        )
    return said


def fetch(names: Sequence[str], in_use: Generation, home: Home, settings: Settings) -> None:
    """Download these, or any embedder by its name; given none, all that this install would use."""
    if not names:
        names = ["default", "entailment", *["arbiter"] * settings.large_model]
        names += ["pictures", "speech"] * media.is_installed()
        if not remote.is_url(in_use.model):
            local.fetch(in_use, home, settings, insist=True)
    for name in names:
        if name in _FIXED:
            files.fetch(_FIXED[name][0], home, settings, insist=True)
        elif remote.is_url(name):
            raise ModelError("A model behind a URL is not fetched. Give it to `ebbing reembed`.")
        else:
            local.describe(name, home, settings)
