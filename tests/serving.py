"""`ebbing serve` as a process, on a free port of this machine."""

import json
import os
import subprocess
import sys

import httpx2 as httpx

from ebbing import Memory


class Served:
    """A running server. `post` calls an operation with the token `secret`, which may destroy."""

    def __init__(self, *options, command="serve", env=None):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "ebbing", command, "--port", "0", "--json", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"EBBING_AUTOSTART": "false"} | (env or {}),
        )
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.announced = json.loads(line)
        self.url = self.announced["url"]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.secret = self.token(f"tests-{self.process.pid}", access="destroy")

    def token(self, name, **terms):
        with Memory() as memory:
            return memory.tokens.create(name, **terms).token

    def headers(self, secret=None):
        return {"Authorization": f"Bearer {secret or self.secret}"}

    def post(self, operation, arguments=None, *, secret=None, **query):
        return self.http.post(
            f"/v1/{operation}", json=arguments or {}, params=query, headers=self.headers(secret)
        )

    def call(self, operation, /, **arguments):
        response = self.post(operation, arguments)
        assert response.status_code == 200, response.text
        return response.json()

    def stop(self):
        """End the server, and return what it wrote to stderr."""
        self.http.close()
        self.process.terminate()
        return self.process.communicate(timeout=30)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop()
