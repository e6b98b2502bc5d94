"""What the bodies of requests and replies have in common."""

import json

from pydantic import ValidationError
from starlette.responses import Response

from gin_env.common.errors import InputError

MAX_BODY = 8192


def json_reply(content: object, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content), status, media_type="application/json")


def first_fault(error: ValidationError) -> InputError:
    first = error.errors()[0]
    return InputError(f"{' '.join(map(str, first['loc']))}: {first['msg']}")
