"""Each toolset's table has a row for each tool, which the official MCP client plays."""

import json
import os
import sys
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import StdioServerParameters
from mcp.client.client import Client


class Assistant:
    """Calls tools by name. A result is text, or with `parse` what that makes of it."""

    def __init__(self, portal, client, parse):
        self._portal, self._client, self._parse = portal, client, parse
        self.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
        self.called, self.given = set(), defaultdict(set)

    def __call__(self, name, /, **arguments):
        result = self._portal.call(self._client.call_tool, name, arguments)
        assert not result.is_error, result.content[0].text
        self.called.add(name)
        self.given[name].update(arguments)
        return self._parse(result.content[0].text)

    def refusal(self, name, /, **arguments):
        result = self._portal.call(self._client.call_tool, name, arguments)
        assert result.is_error, result.content[0].text
        (line,) = result.content[0].text.splitlines()
        return line

    def signatures(self):
        """Each tool's arguments: a bare name if it is required, else with `?` or its default."""

        def shown(name, schema, required):
            optional = f"={json.dumps(schema['default'])}" if "default" in schema else "?"
            return name if name in required else name + optional

        return {
            tool.name: {
                shown(*each, tool.input_schema.get("required", ()))
                for each in tool.input_schema["properties"].items()
            }
            for tool in self.tools.values()
        }

    def hinted(self, hint):
        return {name for name, tool in self.tools.items() if getattr(tool.annotations, hint)}


@contextmanager
def assistant(*options, cwd=None, parse=json.loads):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "ebbing", "mcp", *options],
        env=dict(os.environ),
        cwd=cwd,
    )
    # The client is closed without being shown a failure, which it would bury in groups.
    with closing(ExitStack()) as stack:
        portal = stack.enter_context(start_blocking_portal())
        client = stack.enter_context(portal.wrap_async_context_manager(Client(server)))
        yield Assistant(portal, client, parse)


class Rows(dict):
    """Checks by their tool's name. They share a store, and run in the order of their writing."""

    def add(self, check):
        self[check.__name__] = check
        return check

    def play(self, call, memory, other_names=()):
        """Each tool needs a row that calls it, and each argument a call that gives it."""
        assert set(self) == set(call.tools), "each tool needs a row"
        for name, check in self.items():
            call.called.clear()
            check(call, memory)
            assert name in call.called, f"the row of {name} never calls it"
        untried = [
            f"{name}({argument})"
            for name, tool in call.tools.items()
            for argument in tool.input_schema["properties"]
            if name not in other_names and argument not in call.given[name]
        ]
        assert untried == [], f"no row gives these: {untried}"
