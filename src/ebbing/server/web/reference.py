"""The OpenAPI document as a page to read, with no script and nothing remote."""

import json
import re
from functools import cache
from html import escape
from itertools import groupby

from ebbing.server.web.openapi import Json, document

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Ebbing API</title>
<link rel="stylesheet" href="assets/reference.css"><link rel="icon" href="assets/icon.svg">
<nav aria-label="Operations">{contents}</nav>
<main><h1>Ebbing API <small>{version}</small></h1><p>{about} See <a href="openapi.json">OpenAPI</a>.
<pre>curl localhost:4477/v1/recall?project=api -H "Authorization: Bearer $TOKEN" \\
     -d '{{"cue": "which port is staging on?"}}'</pre>
<h2>In the URL</h2>{parameters}
<h2>Errors</h2><p>Each is <code>{{"error": "InputError", "message": "…"}}</code>.{errors}
<h2>Operations</h2>{operations}<h2>Types</h2>{types}</main></html>"""


@cache
def page() -> str:
    """Return the HTML."""
    whole = document()
    parts = whole["components"]
    posts = sorted(
        (path["post"] for path in whole["paths"].values()),
        key=lambda post: (post["tags"] != ["memory"], post["operationId"]),
    )
    return _PAGE.format(
        version=whole["info"]["version"],
        about=_prose(whole["info"]["description"]),
        contents="".join(
            f"<h3>{tag}</h3>" + "".join(_link(post["operationId"]) for post in own)
            for tag, own in groupby(posts, lambda post: post["tags"][0])
        ),
        parameters=_table([(n, _prose(p["description"])) for n, p in parts["parameters"].items()]),
        errors=_table([(n[-3:], _prose(r["description"])) for n, r in parts["responses"].items()]),
        operations="".join(_operation(post, parts["schemas"]) for post in posts),
        types="".join(
            f'<section id="{name}"><h3>{name}</h3><p>{_prose(schema.get("description", ""))}'
            f"{_fields(schema, marked=False)}</section>"
            for name, schema in sorted(parts["schemas"].items())
            if not name.endswith("Arguments")
        ),
    )


def _operation(post: Json, schemas: Json) -> str:
    name, given = post["operationId"], post["requestBody"]["content"]["application/json"]["schema"]
    result = post["responses"]["200"]["content"].get("application/json")
    notes = [f"{post['x-access']} access"]
    notes += ["not for a token confined to projects"] * post["x-across-projects"]
    notes += ["has pages"] * any(each["$ref"].endswith("/page") for each in post["parameters"])
    arguments = schemas[given["$ref"].rpartition("/")[2]] if "$ref" in given else given
    return (
        f'<section id="{name}"><h3>POST /v1/{name} <small>{", ".join(notes)}</small></h3>'
        f"<p>{_prose(post['summary'])} {_prose(post.get('description', ''))}"
        f"{_fields(arguments, marked=True)}"
        f"<p>Returns {_type(result['schema']) if result else 'JSON Lines'}.</section>"
    )


def _fields(schema: Json, *, marked: bool) -> str:
    def note(name: str, field: Json) -> str:
        if marked and name in schema.get("required", ()):
            return "<b>Required.</b> "
        shown = marked and field.get("default") not in (None, [], False)
        return f"Default <code>{escape(json.dumps(field['default']))}</code>. " if shown else ""

    return _table(
        [
            (name, _type(field), note(name, field) + _prose(field.get("description", "")))
            for name, field in schema.get("properties", {}).items()
        ]
    )


def _type(schema: Json) -> str:
    if "$ref" in schema:
        return _link(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(dict.fromkeys(map(_type, schema["anyOf"])))
    if "enum" in schema:
        return " | ".join(escape(json.dumps(each)) for each in schema["enum"])
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map to {_type(values)}"
    kind = schema.get("format") or schema.get("type", "any")
    return kind if isinstance(kind, str) else " | ".join(kind)


def _table(rows: list[tuple[str, ...]]) -> str:
    cells = (f"<tr><th>{name}{''.join(f'<td>{cell}' for cell in rest)}" for name, *rest in rows)
    return f"<table>{''.join(cells)}</table>" if rows else ""


def _link(name: str) -> str:
    return f'<a href="#{name}">{name}</a>'


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
