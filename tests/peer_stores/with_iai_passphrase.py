"""A turn that iai-memory seals under a passphrase, long enough to be compressed."""

import os
from pathlib import Path

os.environ.update(IAI_MCP_CRYPTO_PASSPHRASE="wet clay", LILLI_STORAGE_DRIVER="stdlib")

from iai_mcp import capture
from iai_mcp.store import MemoryStore

store = MemoryStore(Path.home() / ".iai-mcp")
capture._drain_write_pending(
    store, cue="", text="Wedge the clay." * 300, tier="episodic", session_id="s1", role="user"
)
store.close()
