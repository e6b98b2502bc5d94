"""Reading the JSON of a request, and writing that of a reply."""

import json
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from gin_env.common.errors import InputError

MAX_BODY = 8192

T = TypeVar("T")

# The fields into which a person types a number. Any other fault is the page's own.
_TYPED = {"target": "The target", "stock": "The stock", "scores": "Each score"}


def json_reply(content: object, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content), status, media_type="application/json")


def require_type(request: Request, content_type: str) -> None:
    """A form on another site can send neither JSON nor plain bytes, which are all that we take."""
    if request.headers.get("content-type", "").partition(";")[0] != content_type:
        raise InputError(f"Send {content_type}.")


async def read_body(request: Request, kind: type[T] | TypeAdapter[T]) -> T:
    """The request's JSON as a `kind`, or an `InputError` that a player can understand."""
    require_type(request, "application/json")
    adapter = kind if isinstance(kind, TypeAdapter) else TypeAdapter(kind)
    try:
        return adapter.validate_json(await request.body())
    except ValidationError as error:
        for field in error.errors()[0]["loc"]:
            if field in _TYPED:
                raise InputError(f"{_TYPED[str(field)]} must be a whole number.") from None
        raise InputError("The table did not understand that request. Reload the page.") from None
