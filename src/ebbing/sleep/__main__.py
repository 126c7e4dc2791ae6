"""`python -m ebbing.sleep HOME`: one sleep for every user, as the daemon starts it when idle.

It has a process of its own, so that prompts keep their speed and the daemon its size.
"""

import os
import sys

from ebbing.core import problems, settings
from ebbing.core.caller import Caller
from ebbing.core.home import Home
from ebbing.engine.context import Engine
from ebbing.sleep.runner import sleep
from ebbing.store.database import column


def main(path: str) -> None:
    """Sleep at the lowest priority. Nobody watches, so `status` must tell of a failure."""
    os.nice(19)
    home = Home.locate(path)
    try:
        engine = Engine(home)
        with engine.database.read() as connection:
            users = column(connection, "SELECT DISTINCT user FROM records")
        for user in users:
            overrides = settings.environment_overrides()
            sleep(engine.context(Caller(user=user, source="daemon", overrides=overrides)))
    except Exception as error:
        problems.report(home, "sleep", problems.describe(error))
    else:
        problems.clear(home, "sleep")


if __name__ == "__main__":
    main(sys.argv[1])
