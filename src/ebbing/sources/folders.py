"""Walking a folder for files to ingest, past what is ignored and what holds keys."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from ebbing.core.files import decode
from ebbing.core.home import Home

DEEPEST = 100  # folders within folders
_IGNORE_FILES = (".gitignore", ".ebbingignore")  # of two rules, the later holds
_USUAL = GitIgnoreSpec.from_lines(
    """node_modules/ __pycache__/ .idea/ *.lock *-lock.json *-lock.yaml go.sum *.min.js *.min.css
    *.map *.svg *.swp *~ ~$* .~lock.* ._*""".split()  # noqa: SIM905
)
_UNSPOKEN = (".git", ".hg", ".svn", ".DS_Store", "Thumbs.db", ".gitattributes", *_IGNORE_FILES)
_MADE_BY_TOOLS = ("pyvenv.cfg", "CACHEDIR.TAG")
_KEY_FOLDERS = (".ssh", ".gnupg", ".aws", ".kube", ".docker")
# Programs have packages of these names too, so only the data in them is kept out.
_SECRET_FOLDERS = ("credentials", ".credentials", "secrets", ".secrets")
_DATA = ("", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".csv", ".txt")
_KEYS = re.compile(
    r"\.env(?:[._-](?!example|sample|template).*)?|.*\.env|\.envrc|id_(?:rsa|dsa|ecdsa|ed25519)\w*"
    r"|.*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|gpg|asc|tfvars|tfstate)"
    r"|[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|gnupg|aws|kube|docker)"
    r"|\.?(?:credentials|secrets?|client_secret.*|service[-_]account.*)\.(?:json|ya?ml|toml|ini)"
    r"|credentials",
    re.IGNORECASE,
)
_KEY_FILE = re.compile(rb"\s*(?:-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY)")
_HOLDS_KEYS = "It holds keys or passwords."


class Found(NamedTuple):
    """A file to read or, with a reason, a file or folder that is passed over."""

    path: Path
    reason: str | None = None
    is_fault: bool = False


class _Rules(NamedTuple):
    folder: Path
    origin: str
    spec: GitIgnoreSpec


def walk(root: Path) -> Iterator[Found]:
    """Yield what lies in a folder, or one file. No rule of ignoring applies to `root` itself."""
    if reason := _kept_out(root):
        yield Found(root, reason)
    elif root.is_dir():
        rules = [_Rules(root, "default", _USUAL), *_rules_above(root)]
        if _ignored(root, rules[1:]):  # whoever names an ignored folder wants what is in it
            rules[1:] = [_sparing(root, each) for each in rules[1:]]
        yield from _within(root, rules, DEEPEST)
    else:
        yield Found(root)


def _rules_above(root: Path) -> Iterator[_Rules]:
    """Git's rules hold only within a repository; Ebbing's hold anywhere."""
    in_repository = False
    for folder in reversed(root.parents):
        in_repository |= os.path.exists(folder / ".git")
        yield from (r for r in _rules_in(folder) if in_repository or r.origin == ".ebbingignore")


def _sparing(root: Path, rules: _Rules) -> _Rules:
    """Leave out those rules that match a folder itself."""
    relative = f"{root.relative_to(rules.folder).as_posix()}/"
    kept = [p for p in rules.spec.patterns if not (p.include and p.match_file(relative))]
    return rules._replace(spec=GitIgnoreSpec(kept))


def _within(folder: Path, rules: Sequence[_Rules], depth_left: int) -> Iterator[Found]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield Found(folder, f"{error.strerror}. Check its permissions.", is_fault=True)
        return
    rules = [*rules, *_rules_in(folder)]
    for path in (each for each in paths if each.name not in _UNSPOKEN):
        if path.is_symlink():
            yield Found(path, "It is a link. Name its target to have that read.")
        elif reason := _ignored(path, rules) or _kept_out(path):
            yield Found(path, reason)
        elif not os.path.isdir(path):
            yield Found(path)
        elif any(os.path.exists(path / name) for name in _MADE_BY_TOOLS):
            yield Found(path, "It is an environment or a cache.")
        elif depth_left:
            yield from _within(path, rules, depth_left - 1)
        else:
            yield Found(path, f"It is nested over {DEEPEST} deep. Name it itself.", is_fault=True)


def _rules_in(folder: Path) -> Iterator[_Rules]:
    for name in (".git/info/exclude", *_IGNORE_FILES):
        with suppress(OSError):
            lines = decode((folder / name).read_bytes())[0].removeprefix("\ufeff").splitlines()
            yield _Rules(folder, name, GitIgnoreSpec.from_lines(filter(_is_rule, lines)))


def _is_rule(line: str) -> bool:
    """Git passes over a rule that it can't parse."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _ignored(path: Path, rules: Sequence[_Rules]) -> str | None:
    for each in reversed(rules):
        relative = path.relative_to(each.folder).as_posix() + "/" * os.path.isdir(path)
        if (matched := each.spec.check_file(relative).include) is not None:
            return f"It is ignored by {each.origin}." if matched else None
    return None


def _lies_among_keys(path: Path, *, is_folder: bool) -> bool:
    above = [name.lower() for name in path.parent.parts]
    is_data = not is_folder and path.suffix.lower() in _DATA
    return any(name in _KEY_FOLDERS for name in above) or (
        is_data and any(name in _SECRET_FOLDERS for name in above[-2:])
    )


def _kept_out(path: Path) -> str | None:
    """No rule lets these in. Merely opening a store's file would drop SQLite's locks on it."""
    if any(home.holds(path) and home.has_store for home in map(Home, (path, *path.parents[:2]))):
        return "It belongs to Ebbing's own home."
    with suppress(OSError):  # whoever reads it will tell
        mode = path.stat().st_mode
        if _KEYS.fullmatch(path.name) and (not stat.S_ISDIR(mode) or path.name[0] == "."):
            return _HOLDS_KEYS
        if _lies_among_keys(path, is_folder=stat.S_ISDIR(mode)):
            return _HOLDS_KEYS
        if not stat.S_ISREG(mode):
            return None if stat.S_ISDIR(mode) else "It is no ordinary file."
        with path.open("rb") as file:
            return _HOLDS_KEYS if _KEY_FILE.match(file.read(100)) else None
    return None
