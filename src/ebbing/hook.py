"""The program that hosts run on each event: `python -I -S hook.py HOST HOME`.

It passes the payload on stdin to the daemon and prints the reply. Whatever is broken, it exits 0
within its deadline and writes nothing to stderr. Every prompt waits for it, so it imports only
modules that are compiled into the interpreter or load at once: no `json`, no `socket`.
"""

import _socket
import _thread
import os
import sys
import time

DEADLINE, START_DEADLINE = 0.9, 2.8  # seconds; a start may wait for a cold daemon
_TIME_TO_SPOOL = 0.15
_STARTS = (b'"SessionStart"', b'"sessionStart"', b'"on_session_start"')


def main(host: str, home: str) -> None:
    """Handle one event."""
    began, stamp, home = time.monotonic(), time.time_ns(), os.path.realpath(home)
    ends = [began + DEADLINE]
    _thread.start_new_thread(_exit_at, (ends,))
    payload = sys.stdin.buffer.read().strip()
    if not payload:
        return
    if host == "windsurf":  # it names no folder, but runs its hooks in the right one
        payload = b'{"cwd_in_hex":"%s",%s' % (os.getcwdb().hex().encode(), payload[1:])
    if any(name in payload for name in _STARTS):
        ends[0] = began + START_DEADLINE
    request = _request(host, stamp, payload)
    try:
        reply = _ask(home, request, ends[0] - _TIME_TO_SPOOL)
    except TimeoutError:
        _relay(home, host, stamp, "late", payload)
        return
    except OSError:
        reply = _ask_when_up(home, request, _relay(home, host, stamp, "absent", payload), ends[0])
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()


def _exit_at(ends: list[float]) -> None:
    while (left := ends[0] - time.monotonic()) > 0:
        time.sleep(left)
    os._exit(0)


def _request(host: str, stamp: int, payload: bytes) -> bytes:
    own = [b"=".join(pair) for pair in os.environb.items() if pair[0].startswith(b"EBBING_")]
    overrides = b"\0".join(own).hex()
    head = (
        f"POST /hook/{host} HTTP/1.0\r\nContent-Length: {len(payload)}\r\n"
        f"Ebbing-At: {stamp}\r\nEbbing-Overrides: {overrides}\r\n\r\n"
    )
    return head.encode() + payload


def _ask(home: str, request: bytes, until: float) -> bytes:
    with open(f"{home}/run/address", "rb") as file:
        path, _, rest = file.read().partition(b"\n")
    # A copy of a home carries the original's address, and a stale socket may be another user's.
    if rest.partition(b"\n")[2] != os.fsencode(home) or os.stat(path).st_uid != os.getuid():
        raise PermissionError
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(max(until - time.monotonic(), 0.001))
        connection.connect(path)
        connection.sendall(request)
        response = b""
        while received := connection.recv(65536):
            response += received
    finally:
        connection.close()
    head, _, body = response.partition(b"\r\n\r\n")
    if head[9:12] != b"200":
        raise ConnectionError
    return body


def _relay(home: str, host: str, stamp: int, reason: str, payload: bytes) -> int:
    """Hand the payload to a detached interpreter, which spools it and becomes the daemon."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            os.chdir("/")
            nowhere = os.open(os.devnull, os.O_WRONLY)
            for source, target in ((reader, 0), (nowhere, 1), (nowhere, 2)):
                os.dup2(source, target)
            os.closerange(3, 4096)
            python = sys.executable
            os.execv(
                python, [python, "-E", "-P", "-m", "ebbing.server", home, host, str(stamp), reason]
            )
        finally:
            os._exit(1)
    os.close(reader)
    with open(writer, "wb") as pipe:
        pipe.write(payload)
    return child


def _ask_when_up(home: str, request: bytes, child: int, until: float) -> bytes:
    while True:
        try:
            return _ask(home, request, until)
        except OSError:
            ended, status = os.waitpid(child, os.WNOHANG) if child else (0, 0)
            if status:
                return b""
            child = 0 if ended else child
            time.sleep(0.01)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    finally:
        os._exit(0)
