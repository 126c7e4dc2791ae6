"""The SDK's side of an MCP session."""

import json
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import IO, Any, TextIO, cast

import anyio
import jsonschema
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ebbing.client import Calls
from ebbing.core import problems
from ebbing.core.errors import InputError
from ebbing.core.version import VERSION
from ebbing.mcp.guide import Offer
from ebbing.mcp.tool import Tool

_REPLAYED = "ebbing-replayed-greeting"  # a request id


class _Wire:
    """The client's pipes. The handshake is read from them again, and its reply goes nowhere."""

    def __init__(self, reader: TextIO, writer: TextIO, handshake: list[dict[str, Any]], line: str):
        self._reader, self._writer = reader, writer
        replayed = (each | {"id": _REPLAYED} if "id" in each else each for each in handshake)
        self._unread = deque([*map(json.dumps, replayed), line])

    def readline(self) -> str:
        return self._unread.popleft() if self._unread else self._reader.readline()

    def write(self, line: str) -> None:
        if _REPLAYED not in line or json.loads(line).get("id") != _REPLAYED:
            self._writer.write(line)

    def flush(self) -> None:
        self._writer.flush()


def run_session(
    client: Calls,
    offer: Offer,
    reader: TextIO,
    writer: TextIO,
    handshake: list[dict[str, Any]],
    line: str,
) -> None:
    """Carry on a session whose handshake was answered, from a line that was not."""
    wire = cast(IO[str], _Wire(reader, writer, handshake, line))
    anyio.run(_serve, client, offer, anyio.AsyncFile(wire))


async def _serve(client: Calls, offer: Offer, wire: anyio.AsyncFile[str]) -> None:
    server = make_server(offer, lambda _: client)
    async with stdio_server(wire, wire) as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def make_server(offer: Offer, calls_for: Callable[[Any], Calls]) -> Server[Any]:
    """Return a server for any transport. `calls_for` gets a tool call's HTTP request, if any."""

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**tool.listing) for tool in offer.tools])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        client = calls_for(context.request)
        call = partial(_call, client, offer, params.name, params.arguments or {})
        return await anyio.to_thread.run_sync(call, abandon_on_cancel=True)

    return Server(
        "ebbing",
        version=VERSION,
        instructions=offer.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _call(
    client: Calls, offer: Offer, name: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    # Some models send null for each optional argument that they don't mean to use.
    arguments = {key: value for key, value in arguments.items() if value is not None}
    try:
        text, failed = _checked(offer, name, arguments).run(client, **arguments), False
    except Exception as error:  # the model gets one line, and the server lives on
        text, failed = problems.describe(error), True
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)], is_error=failed
    )


def _checked(offer: Offer, name: str, arguments: dict[str, Any]) -> Tool:
    tools = {tool.name: tool for tool in offer.tools}
    if name not in tools:
        raise InputError(f"There is no tool `{name}`. Use one of: {', '.join(tools)}.")
    tool = tools[name]
    closed = tool.schema | {"additionalProperties": False}
    for error in jsonschema.Draft202012Validator(closed).iter_errors(arguments):
        if error.path and error.validator == "enum":
            allowed = ", ".join(cast(list[str], error.validator_value))
            raise InputError(f"`{error.path[0]}` must be one of: {allowed}.")
        if error.path:
            rule = f"{error.validator} {error.validator_value}"
            raise InputError(f"`{error.path[0]}` is not usable. It must have {rule}.")
        known = ", ".join(tool.schema["properties"])
        raise InputError(f"{error.message}. The arguments of `{name}` are: {known}.")
    return tool
