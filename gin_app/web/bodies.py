"""Reading the JSON of a request, and writing that of a reply."""

import json
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from gin_env.common.errors import InputError

MAX_BODY = 8192

T = TypeVar("T")

# What a field that a person types into must be, by the start of pydantic's name for the fault.
_EXPECTED = {"int": "a whole number", "float": "a number", "finite": "a number"}
_FIELDS = {"scores": "Each score"}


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
        raise first_fault(error) from None


def first_fault(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    expected = _EXPECTED.get(fault["type"].partition("_")[0])
    fields = [part for part in fault["loc"] if isinstance(part, str) and part != "int"]
    if not (expected and fields):
        return InputError("The table did not understand that request. Reload the page.")
    subject = _FIELDS.get(fields[-1], f"The {fields[-1].replace('_', ' ')}")
    return InputError(f"{subject} must be {expected}.")
