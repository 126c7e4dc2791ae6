"""The assistants that Ebbing plugs into, one module each."""

from ebbing.core.errors import InputError
from ebbing.sources.hosts.antigravity import Antigravity
from ebbing.sources.hosts.base import Host
from ebbing.sources.hosts.claude import ClaudeCode
from ebbing.sources.hosts.claude_desktop import ClaudeDesktop
from ebbing.sources.hosts.codex import Codex
from ebbing.sources.hosts.cursor import Cursor
from ebbing.sources.hosts.gemini import Gemini
from ebbing.sources.hosts.hermes import Hermes
from ebbing.sources.hosts.kiro import Kiro
from ebbing.sources.hosts.openclaw import OpenClaw
from ebbing.sources.hosts.opencode import OpenCode
from ebbing.sources.hosts.vscode import VSCode
from ebbing.sources.hosts.windsurf import Windsurf

HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        *(ClaudeCode(), Codex(), Gemini(), Hermes(), OpenClaw(), Cursor(), Antigravity(), Kiro()),
        *(ClaudeDesktop(), VSCode(), Windsurf(), OpenCode()),
    )
}


def host_named(name: str) -> Host:
    """Return the host whose command has this name."""
    name = {"vscode": "code"}.get(name.lower(), name.lower())
    if name not in HOSTS:
        raise InputError(
            f"Ebbing has no host `{name}`. Choose from: {', '.join(HOSTS)}; "
            "or see `ebbing setup --snippet`."
        )
    return HOSTS[name]
