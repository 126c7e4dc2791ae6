"""The assistants that Ebbing plugs into, one module each."""

from ebbing.core.errors import InputError
from ebbing.sources.hosts.base import Host
from ebbing.sources.hosts.claude import ClaudeCode
from ebbing.sources.hosts.codex import Codex

HOSTS: dict[str, Host] = {host.name: host for host in (ClaudeCode(), Codex())}


def host_named(name: str) -> Host:
    """Return the host whose command has this name."""
    if name not in HOSTS:
        raise InputError(f"Ebbing has no host `{name}`. Choose from: {', '.join(HOSTS)}.")
    return HOSTS[name]
