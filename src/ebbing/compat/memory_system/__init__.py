"""The tools of Memory System For AI as mappings onto operations, with JSON values as results."""
