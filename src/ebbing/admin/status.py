"""Whether memory is working and, if not, why. It answers even when the store can't be opened."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ebbing.admin.service import SILENT_DAEMON
from ebbing.admin.updating.checks import last_check
from ebbing.admin.wiring import wired_paths
from ebbing.ambient import spool
from ebbing.client import Client
from ebbing.core import problems, settings
from ebbing.core.address import is_listening
from ebbing.core.errors import EbbingError, ModelError
from ebbing.core.home import Home
from ebbing.core.records import Pause
from ebbing.core.version import VERSION
from ebbing.encoders import files
from ebbing.sources.hosts import HOSTS
from ebbing.sources.hosts.base import Host
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.api.memory import Verbs
    from ebbing.engine.context import Context

_SAMPLED, _FEWEST_FOREIGN = 200, 3  # records
_PATIENCE = 2.0  # seconds for an embedder at a URL; one that is merely slow is no problem


@dataclass(slots=True)
class HostStatus:
    """One assistant."""

    name: str
    title: str
    installed: bool
    wired: bool
    has_hooks: bool
    last_hook: datetime | None = None
    last_capture: datetime | None = None


@dataclass(slots=True)
class Status:
    """All that `ebbing status` shows. `error` says why the store can't be used, if so."""

    home: Path
    version: str = VERSION
    daemon: dict[str, Any] | None = None
    model: str = files.EMBEDDING_MODEL.name
    model_ready: bool = False
    store: str | None = None  # in PostgreSQL
    sync_folders: list[str] = field(default_factory=list)
    records: int = 0
    awaiting_vectors: int = 0
    to_review: int = 0
    last_sleep: datetime | None = None
    quiet_window: str | None = None
    project: str | None = None
    capturing_here: bool = True
    pauses: list[Pause] = field(default_factory=list)
    last_capture: datetime | None = None
    hosts: list[HostStatus] = field(default_factory=list)
    spooled: int = 0
    set_aside: int = 0
    hints: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    error: str | None = None


def gather(client: Client) -> Status:
    """Look at everything, and change nothing that is stored."""
    home = client.home
    status = Status(home.path)
    status.hosts = [_host_status(host, home, status.problems) for host in HOSTS.values()]
    try:
        if spool.waiting(home) and not is_listening(home):
            client.reach_daemon()
        status.daemon = client.daemon.status()
        in_force = settings.load(home, client.caller.overrides)
        status.model_ready = not files.missing_files(files.EMBEDDING_MODEL, in_force)
        status.store = settings.without_password(in_force.store) or None
        if home.has_store or in_force.store:
            _read_store(client, status)
        elif home.key.exists():
            from ebbing.store.witness import check_not_lost

            check_not_lost(home)
    except (EbbingError, OSError) as error:
        status.error = problems.describe(error)
    if (checked := last_check(home)) and checked.notice:
        status.hints.append(checked.notice)
    status.spooled, status.set_aside = len(spool.waiting(home)), len(spool.set_aside_files(home))
    status.problems = list(dict.fromkeys(status.problems + _problems(home, status)))
    return status


def _read_store(client: Client, status: Status) -> None:
    from ebbing.api.memory import Verbs
    from ebbing.engine.consent import Consent
    from ebbing.sleep.rhythm import quiet_window

    engine = client.engine()
    memory = Verbs(engine, client.caller)
    stats, project, latest = memory.stats(), memory.projects.current(), engine.usage.latest()
    status.records, status.awaiting_vectors = stats.records, stats.awaiting_vectors
    status.project, status.pauses = project.name if project else None, memory.pauses.current()
    status.capturing_here = Consent.of(engine.context(client.caller)).refusal(None) is None
    _read_model(memory, engine.context(client.caller), status)
    status.sync_folders = [
        f"{each.folder}: " + (f"the project {each.project}" if each.project else "everything")
        for each in memory.sync.folders()
    ]
    if status.store and not engine.settings.store_key_file:
        status.hints.append(f"PostgreSQL can't be read without {client.home.key}. Keep a copy.")
    status.last_sleep = latest.get("sleep")
    start, end = quiet_window(engine.context(client.caller))
    status.quiet_window = f"{start:%H:%M} to {end:%H:%M}"
    pending = [each for each in memory.directives.all() if each.pending]
    status.to_review = len([*memory.review.conflicts(), *memory.review.offers(), *pending])
    for host in status.hosts:
        host.last_hook = latest.get(f"hook:{host.name}")
        host.last_capture = latest.get(f"capture:{host.name}")
    status.last_capture = max(filter(None, (h.last_capture for h in status.hosts)), default=None)


def _read_model(memory: "Verbs", context: "Context", status: Status) -> None:
    from ebbing.admin.models import warnings
    from ebbing.encoders import local, remote
    from ebbing.store.records import latest_texts
    from ebbing.text.languages import language_of

    own, moving = context.generation(), memory.models.status()
    status.model = own.model
    status.model_ready = remote.is_url(own.model) or local.is_on_disk(own, context.settings)
    status.hints += warnings(moving)
    if remote.is_url(own.model):
        hurried = replace(context.settings, embedder_timeout=_PATIENCE)
        with suppress(ModelError):  # whoever needs it reports that it is down
            try:
                remote.Remote(own, context.engine.home, hurried).verify()
            except remote.ChangedError as error:
                status.problems.append(str(error))
    elif moving.english_only and not (moving.moving_to or moving.languages):
        with context.read() as (connection, _):
            said = Counter(
                map(language_of, latest_texts(connection, context.caller.user, _SAMPLED))
            )
        others = [
            code
            for code, count in said.most_common(3)
            if code != "en" and 8 * count >= said.total()
        ]
        if said.total() - said["en"] >= max(_FEWEST_FOREIGN, said.total() / 4):
            cure = f"`ebbing lang add {' '.join(others) or 'LANGUAGE'}` finds it by meaning"
            status.hints.append(f"Much of what is stored is not in English. {cure}.")


def _host_status(host: Host, home: Home, found: list[str]) -> HostStatus:
    if wired := home.path in wired_paths(host):
        found += filter(None, (lost_install(host), host.obstacle()))
    return HostStatus(host.name, host.title, host.is_installed(), wired, host.has_hooks)


def _problems(home: Home, status: Status) -> list[str]:
    found = [status.error] if status.error else []
    found += [problem.message for problem in problems.open_problems(home)]
    if status.daemon is None and is_listening(home) and not status.error:
        found.append(SILENT_DAEMON)
    if status.set_aside:
        found.append(set_aside_problem(home, status.set_aside))
    with suppress(EbbingError, OSError):
        found += unknown_settings(home).values()
    return found


def lost_install(host: Host) -> str | None:
    """Say so if a wired host calls a program, or a home, that is gone."""
    if all(path.exists() for path in wired_paths(host)):
        return None
    return f"{host.title} calls an install of Ebbing that is gone. Run `ebbing setup`."


def set_aside_problem(home: Home, count: int) -> str:
    """Say that so many payloads were set aside."""
    return (
        f"{counted(count, 'hook payload')} could not be used, now set aside in "
        f"{home.spool}. Run `ebbing import` to recover the turns, then delete the .bad files."
    )


def unknown_settings(home: Home) -> dict[str, str]:
    """Return what to say of each name in `config.toml` that is no setting."""
    return {
        name: f"`{name}` in {home.config} is no setting. Run `ebbing config unset {name}`."
        for name in settings.read_config(home)
        if name not in settings.FIELDS
    }
