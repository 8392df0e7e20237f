"""The OpenAPI document, made from the classes that the routes read and write."""

from collections import defaultdict
from typing import Any

import msgspec

from ..._wire.version import __version__
from ..failures import STATUS, kind_of
from .exchange import JSON
from .replies import ErrorReply, Health
from .routes import PAGE_ROUTES


def openapi(*, needs_token: bool) -> dict[str, Any]:
    shapes: list[type] = [ErrorReply, Health]
    shapes += [shape for route in PAGE_ROUTES.values() for shape in (route.takes, route.gives)]
    found, components = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(shapes, found, strict=True)) | {bytes: {}, str: {"type": "string"}}

    def body(description: str, shape: type, *media_types: str) -> dict[str, Any]:
        content = {each: {"schema": schemas[shape]} for each in media_types}
        return {"description": description, "content": content}

    kinds = defaultdict(set)
    for cause, status in STATUS.items():
        kinds[str(status)].add(kind_of(cause))
    errors = {s: body(", ".join(sorted(kinds[s])), ErrorReply, JSON) for s in sorted(kinds)}
    paths: dict[str, Any] = {
        path: {
            "post": {
                "operationId": path[1:],
                "summary": route.takes.__doc__,
                "requestBody": {"required": True, **body("What to load.", route.takes, JSON)},
                "responses": {"200": body("Done.", route.gives, *route.media_types), **errors},
            }
        }
        for path, route in PAGE_ROUTES.items()
    }
    health = {"200": body("The service is up.", Health, JSON)}
    paths["/health"] = {"get": {"operationId": "health", "security": [], "responses": health}}
    metrics = {"200": body("Prometheus metrics.", str, "text/plain"), "401": errors["401"]}
    paths["/metrics"] = {"get": {"operationId": "metrics", "responses": metrics}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "sketerm-async fetch service", "version": __version__},
        "paths": paths,
        "security": [{"token": []}] if needs_token else [],
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
