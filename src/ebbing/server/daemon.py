"""The daemon's life: open the home, serve, and stop when asked or when the home is gone."""

import os
import signal
import socket

import uvicorn

from ebbing.core import problems
from ebbing.core.home import Home
from ebbing.core.version import VERSION
from ebbing.engine.context import Engine
from ebbing.server.app import make_app
from ebbing.server.worker import Worker


def run(home: Home, listener: socket.socket) -> None:
    """Serve on a bound socket until SIGTERM."""
    engine = Engine(home, downloads=False)  # a hook can't wait for one; the worker fetches
    worker = Worker(engine, on_orphaned=lambda: os.kill(os.getpid(), signal.SIGTERM))
    config = uvicorn.Config(
        make_app(engine, worker),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it is done, which by default would skip our clean-up.
    signal.signal(signal.SIGTERM, server.handle_exit)
    problems.clear(home, "daemon")
    problems.log.info("daemon %s up, pid %d", VERSION, os.getpid())
    worker.start()
    try:
        server.run(sockets=[listener.dup()])
    finally:
        worker.stop()
        engine.close()
        problems.log.info("daemon down")
