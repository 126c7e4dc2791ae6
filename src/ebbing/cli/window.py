"""`python -m ebbing.cli.window`: show the link on stdin in a window, until that is closed.

It has a process of its own, because a toolkit that lacks a system library aborts.
"""

import logging
import sys
from importlib import import_module


def main() -> None:
    """Exit with status 1 if there is no toolkit."""
    webview = import_module("webview")
    logging.getLogger("pywebview").disabled = True  # a traceback for each toolkit that it lacks
    try:
        webview.create_window("Ebbing", sys.stdin.read(), width=1_280, height=840, text_select=True)
        webview.start()
    except webview.WebViewException:
        sys.exit(1)


if __name__ == "__main__":
    main()
