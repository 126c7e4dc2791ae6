"""Showing and editing `config.toml`, with the user's comments kept."""

from dataclasses import dataclass

import tomlkit

from ebbing.core import settings
from ebbing.core.files import decode, write_atomically
from ebbing.core.home import Home


@dataclass(frozen=True, slots=True)
class Setting:
    """A setting's value, and where it comes from."""

    name: str
    value: object
    source: str
    about: str


def list_settings(home: Home) -> list[Setting]:
    """Return every setting as it is in force."""
    overrides = settings.environment_overrides()
    in_force, written = settings.load(home, overrides), settings.read_config(home)
    found = []
    for name, field in settings.FIELDS.items():
        source = "config.toml" if name in written else "default"
        source = settings.variable(name) if settings.variable(name) in overrides else source
        value = settings.shown(name, getattr(in_force, name))
        found.append(Setting(name, value, source, field.metadata["about"]))
    return found


def write_setting(home: Home, name: str, value: str | None) -> None:
    """Set a value or, given None, go back to the default."""
    written = settings.read_config(home)
    name = name if value is None and name in written else settings.check_name(name)
    text = decode(home.config.read_bytes())[0] if home.config.exists() else ""
    document = tomlkit.parse(text.removeprefix("\ufeff"))
    for key in [key for key in document if settings.spelling(key) == name]:
        if value is None or key != name:
            del document[key]
    if value is not None:
        document[name] = settings.parse(name, value, f"`{name}`")
    home.create()
    write_atomically(home.config, tomlkit.dumps(document).encode())
