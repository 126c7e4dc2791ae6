"""The OpenAPI document, made from the table of operations."""

import inspect
import re
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ebbing.api.table import OPERATIONS, Operation
from ebbing.core.version import VERSION
from ebbing.server.web.operations import MOST_PER_PAGE, PER_PAGE, is_paged

Json = dict[str, Any]
_ABOUT = (
    "Every operation is a POST with its arguments as a JSON object, and a bearer token from "
    "`ebbing token create NAME`. Times are ISO 8601. Results may gain fields."
)
_ERRORS = {
    "400": "The body or an argument is not usable.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The token may not do this, or the Host or Origin is not the server's.",
    "404": "Nothing has that id or name.",
    "413": "The body is larger than the setting `serve_body_mb`.",
    "429": "The token has made more requests than the setting `serve_rate` allows.",
    "503": "The disk, the store, a model or the settings are at fault.",
}
_NAME = {"type": "string", "minLength": 1, "maxLength": 500}
_COUNT = {"type": "integer", "minimum": 1}
_PLACE = {
    "project": (_NAME, "Write to this project, and read it with the global records."),
    "agent": (_NAME, "The name to put on what is written. By default the token's."),
    "branch": (_NAME, "An open branch to work on, in place of main."),
}
_PAGES = {
    "page": (_COUNT, "Return this page. The header `Link` names the next, if there is one."),
    "per_page": (_COUNT | {"maximum": MOST_PER_PAGE}, f"A page's size. By default {PER_PAGE}."),
}
_ERROR = {
    "type": "object",
    "properties": {
        "error": {"type": "string", "description": "Its kind, such as InputError."},
        "message": {"type": "string", "description": "One line that names the cure."},
    },
    "required": ["error", "message"],
}


class _Schemas(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A result has all of its fields."""
        return self.mode == "serialization" or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def document() -> Json:
    """Return the document. It is the same for every home."""
    wanted: list[Any] = []
    for each in OPERATIONS.values():
        wanted += [(each.name, "validation", TypeAdapter(each.arguments))]
        wanted += [(each.name, "serialization", each.result)]
    found, shared = TypeAdapter.json_schemas(
        wanted, ref_template="#/components/schemas/{model}", schema_generator=_Schemas
    )
    schemas, paths = shared["$defs"] | {"Error": _ERROR}, {}
    for name, each in OPERATIONS.items():
        about, notes = _documented(each)
        for argument, schema in schemas[each.arguments.__name__]["properties"].items():
            schema |= {"description": notes[argument]} if argument in notes else {}
        result = {"application/json": {"schema": found[name, "serialization"]}}
        paths[f"/v1/{name}"] = _post(name, about, found[name, "validation"], result, is_paged(each))
        paths[f"/v1/{name}"]["post"] |= {
            "x-access": each.needs.access,
            "x-across-projects": each.needs.across_projects,
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Ebbing", "version": VERSION, "description": _ABOUT},
        "security": [{"token": []}],
        "paths": paths | {"/v1/export": _export()},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "parameters": {
                name: {"name": name, "in": "query", "schema": schema, "description": about}
                for name, (schema, about) in (_PLACE | _PAGES).items()
            },
            "responses": {
                f"Status{status}": {
                    "description": about,
                    "content": _json(_ref("schemas", "Error")),
                }
                for status, about in _ERRORS.items()
            },
        },
    }


def _export() -> Json:
    arguments = {
        "type": "object",
        "properties": {"project": _NAME | {"type": ["string", "null"]}},
        "additionalProperties": False,
    }
    about = "Stream records as JSON Lines: of every project, unless one is named."
    path = _post("export", about, arguments, {"application/x-ndjson": {}}, False)
    return {"post": path["post"] | {"x-access": "read", "x-across-projects": False}}


def _post(name: str, about: str, arguments: Json, result: Json, paged: bool) -> Json:
    summary, _, more = about.partition("\n\n")
    return {
        "post": {
            "operationId": name,
            "tags": [name.partition(".")[0] if "." in name else "memory"],
            "summary": summary,
            **({"description": more} if more else {}),
            "parameters": [_ref("parameters", each) for each in (*_PLACE, *list(_PAGES) * paged)],
            "requestBody": {"content": _json(arguments)},
            "responses": {"200": {"description": "The result.", "content": result}}
            | {status: _ref("responses", f"Status{status}") for status in _ERRORS},
        }
    }


def _documented(operation: Operation) -> tuple[str, dict[str, str]]:
    """Return a method's docstring without its `Args`, and what those say."""
    about, _, arguments = (inspect.getdoc(operation.method) or "").partition("\n\nArgs:\n")
    return about, dict(re.findall(r"^ {4}(\w+): (.+)", arguments, re.MULTILINE))


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def _ref(kind: str, name: str) -> Json:
    return {"$ref": f"#/components/{kind}/{name}"}
