"""Finding damage in a store, and reading what it has left."""

from ebbing.store.database import DamagedError, Database, column


def damaged_pages(database: Database) -> int:
    """Read every page that is in use, and count those that fail. Damage may hide more below it."""
    database.rest()  # a connection's cache may have a page that the disk no longer has
    try:
        with database.connection() as connection:
            findings = "\n".join(column(connection, "PRAGMA quick_check(100000)"))
    except DamagedError:
        return 1
    return 0 if findings == "ok" else max(findings.count("unable to get"), 1)
