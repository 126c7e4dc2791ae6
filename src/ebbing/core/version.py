"""The package's version."""

VERSION = "0.1.0"


def is_newer(version: str, than: str) -> bool:
    """Compare two versions by their leading numbers."""
    return _numbers(version) > _numbers(than)


def _numbers(version: str) -> list[int]:
    return [int(piece) for piece in version.split(".") if piece.isdecimal()]
