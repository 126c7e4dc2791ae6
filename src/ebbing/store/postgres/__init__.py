"""PostgreSQL, as the system of record and as a vector index. It needs the extra `postgres`."""

from importlib.util import find_spec

from ebbing.core.errors import SettingsError

if find_spec("psycopg") is None:
    raise SettingsError("PostgreSQL needs Ebbing's `postgres` extra. Install it with that.")
