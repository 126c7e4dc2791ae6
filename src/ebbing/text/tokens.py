"""Tokens, as budgets count them. Hosts' models each have their own, so this is an estimate."""

BYTES_PER_TOKEN = 4


def count_tokens(text: str) -> int:
    """Return a text's size in tokens, rounded up."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)
