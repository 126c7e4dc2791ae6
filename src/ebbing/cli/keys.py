"""Commands about the home's key."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.secrets import ask_secret, new_passphrase
from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import say, short_path, table
from ebbing.core.errors import InputError
from ebbing.core.keys.keyfile import Keeping
from ebbing.core.sealing import Key, key_file

if TYPE_CHECKING:
    from ebbing.admin.keys import KeyStatus

_NEW_KEY = (
    "The store has a new key, so a copy of the old one no longer opens it. Earlier backups still "
    "restore here, and still open as before; `ebbing backup --drop-older` replaces the "
    "automatic ones."
)
_NO_WAY_BACK = "none; make one with `ebbing key recovery`"


def _key(shell: Shell) -> None:
    """Show, change and recover the key that seals this home."""
    from ebbing.admin import keys

    keys.check_has_key(shell.home)
    _answer(shell)


def _answer(shell: Shell, *lines: str) -> None:
    from ebbing.admin import keys

    shell.answer(keys.status(shell.home), lambda found: _status(found, lines))


def _status(found: "KeyStatus", lines: tuple[str, ...]) -> None:
    for line in lines:
        say(line)
    state = "locked; run `ebbing key unlock`" if found.locked else "unlocked"
    place = {
        "file": f"in {short_path(found.file)}",
        "keychain": "in the system's keychain" + f", {state}" * found.locked,
        "passphrase": f"behind a passphrase, {state}",
    }[found.kept]
    way_back = "made" if found.has_recovery_key else (_NO_WAY_BACK, "yellow")
    table([("Key", place), ("Recovery key", way_back)])


def _passphrase_if_any(shell: Shell) -> str:
    if key_file(shell.home).keeping != "passphrase":
        return ""
    if passphrase := ask_secret("Passphrase"):
        return passphrase
    raise InputError("No passphrase was given. Type it, pipe it in, or set EBBING_PASSPHRASE.")


def rotate(shell: Shell) -> None:
    """Seal the store with a new key. Safe to stop at any point."""
    from ebbing.admin import keys

    keys.check_has_key(shell.home)
    keys.rotate(shell.home, _passphrase_if_any(shell))
    _answer(shell, _NEW_KEY)


def keep(
    shell: Shell,
    where: Annotated[
        Keeping, typer.Argument(metavar="WHERE", help="file, keychain or passphrase.")
    ],
) -> None:
    """Keep the key in a file, in the system's keychain, or behind a (new) passphrase."""
    from ebbing.admin import keys

    Key.of(shell.home)
    is_change = key_file(shell.home).keeping == "passphrase"
    passphrase = new_passphrase(from_variable=not is_change) if where == "passphrase" else ""
    lines = [_NEW_KEY] * keys.keep(shell.home, where, passphrase)
    advice = "After each restart, run `ebbing key unlock`. Until then, what is said waits, sealed."
    _answer(shell, *lines, *[advice] * (where == "passphrase"))


def unlock(shell: Shell) -> None:
    """Give the key to the daemon, which holds it until it stops."""
    from ebbing.admin import keys

    keys.check_has_key(shell.home)
    keys.unlock(shell.home, _passphrase_if_any(shell))
    _answer(shell)


def lock(shell: Shell) -> None:
    """Stop the daemon, and have the passphrase asked for again."""
    from ebbing.admin import keys

    keys.check_has_key(shell.home)
    keys.lock(shell.home)
    _answer(shell)


def recovery(shell: Shell) -> None:
    """Make a recovery key, which opens this home and its backups when the key is lost."""
    from ebbing.admin import keys

    if keys.status(shell.home).has_recovery_key:
        shell.confirm("The recovery key that you have will open only earlier backups. Replace it?")
    with keys.new_recovery_key(shell.home) as text:
        shell.answer({"recovery_key": text}, lambda _: _show_recovery_key(text))
        sys.stdout.flush()


def _show_recovery_key(text: str) -> None:
    say((text, "bold"))
    say(
        "Write it down, away from this machine: it is not shown again. It opens this home, and "
        "every backup made from now on without a passphrase of its own.",
        stderr=True,
    )


def recover(shell: Shell) -> None:
    """Get a lost key back, or get past a forgotten passphrase, with the recovery key."""
    from ebbing.admin import keys

    keys.check_recoverable(shell.home)
    keys.recover(shell.home, ask_secret("Recovery key", from_variable=False))
    _answer(shell, "The key is back, in a plain file. `ebbing key keep` puts it away.")


key = group(_key)
add_commands(key, rotate, keep, unlock, lock, recovery, recover)
