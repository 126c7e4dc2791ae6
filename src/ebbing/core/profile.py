"""The ten parameters that fit recall and packs to one person."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Literal

from ebbing.core.errors import InputError


def _parameter(about: str, *choices: Any) -> Any:
    return field(default=choices[0], metadata={"about": about, "choices": choices})


@dataclass(frozen=True, slots=True)
class Profile:
    """Each parameter's value in force."""

    wake_depth: str = _parameter("How much a start pack tells", "minimal", "standard", "deep")
    monotropism_depth: Mapping[str, float] = field(
        default_factory=dict, metadata={"about": "Topics that rank higher, each from 0 to 1"}
    )
    task_support: str = _parameter(
        "Whether a hit names related records", "cued_recognition", "blank_recall"
    )
    inertia_awareness: bool = _parameter("Say how long ago the work stopped", False, True)
    literal_preservation: str = _parameter(
        "How far lessons may displace what was said", "strong", "medium", "loose"
    )
    interest_boost: float = field(
        default=0.0, metadata={"about": "Lift what is near the favourite topics, from 0 to 1"}
    )
    dunn_quadrant: str = _parameter(
        "Appetite for packs", "neutral", "seeking", "avoiding", "sensitive", "low-registration"
    )
    demand_avoidance_tolerance: str = _parameter(
        "The tone of suggestions and questions", "collaborative", "neutral", "imperative"
    )
    masking_off: bool = _parameter("Questions come without pleasantries", True, False)
    scene_construction_scaffold: bool = _parameter("A pack's items say when", True, False)


PARAMETERS = {parameter.name: parameter for parameter in fields(Profile)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Parameter:
    """One parameter, and where its value came from. Sleep leaves one that was `set` alone."""

    name: str
    value: Any
    origin: Literal["default", "learned", "set"]
    about: str


def checked_name(name: str) -> str:
    """Return a parameter's name in its one spelling."""
    spelled = name.lower().replace("-", "_")
    if spelled not in PARAMETERS:
        close = get_close_matches(spelled, PARAMETERS, n=1)
        cure = f"Did you mean `{close[0]}`?" if close else "`ebbing profile` lists them."
        raise InputError(f"There is no parameter `{name}`. {cure}")
    return spelled


def checked_value(name: str, given: Any) -> Any:
    """Read a value, which may come as a string."""
    if choices := PARAMETERS[name].metadata.get("choices"):
        spellings = {str(choice).lower(): choice for choice in choices}
        if str(given).lower() not in spellings:
            raise InputError(f"`{name}` must be one of: {', '.join(spellings)}.")
        return spellings[str(given).lower()]
    if name == "interest_boost":
        return _share(given, f"`{name}` must be a number from 0 to 1.")
    if isinstance(given, str):
        given = {k.strip(): v for k, _, v in (p.rpartition("=") for p in given.split(";") if p)}
    mistake = f"`{name}` gives topics a number from 0 to 1 each, as in `TOPIC=0.5; OTHER=0.2`."
    if not isinstance(given, Mapping):
        raise InputError(mistake)
    return {str(topic): _share(depth, mistake) for topic, depth in given.items()}


def _share(given: Any, mistake: str) -> float:
    try:
        if 0 <= float(given) <= 1:
            return float(given)
    except (TypeError, ValueError):
        pass
    raise InputError(mistake)
