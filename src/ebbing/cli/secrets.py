"""Asking for a passphrase. It is never an argument, which other users and the history would see."""

import getpass
import os
import sys

from ebbing.core.errors import InputError
from ebbing.core.files import decode
from ebbing.core.keys.keyfile import PASSPHRASE

_SHORTEST = 8


def ask_secret(label: str, *, from_variable: bool = True) -> str:
    """Return what `EBBING_PASSPHRASE` says, else what is typed unseen, else one piped line."""
    if from_variable and (given := os.environ.get(PASSPHRASE)):
        return given
    if sys.stdin.isatty():
        try:
            return getpass.getpass(f"{label}: ")
        except EOFError:
            return ""
    line = sys.stdin.readline().encode(sys.stdin.encoding, "surrogateescape")
    return decode(line)[0].removeprefix("\ufeff").rstrip("\r\n")


def new_passphrase(*, from_variable: bool = True) -> str:
    """Ask for one, and twice if it is typed."""
    passphrase = ask_secret("New passphrase", from_variable=from_variable)
    if not passphrase:
        raise InputError("No passphrase was given. Type one, or pipe it in.")
    if len(passphrase) < _SHORTEST:
        raise InputError(f"A passphrase needs at least {_SHORTEST} characters. Give a longer one.")
    if sys.stdin.isatty() and ask_secret("Once more", from_variable=from_variable) != passphrase:
        raise InputError("The two passphrases differ, so nothing was changed. Try again.")
    return passphrase
