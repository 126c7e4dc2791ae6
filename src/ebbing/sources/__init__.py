"""Readers of the outside world. They know nothing of the store."""
