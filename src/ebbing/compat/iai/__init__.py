"""iai-memory's tools as mappings onto operations. Each takes a client, and returns JSON values."""
