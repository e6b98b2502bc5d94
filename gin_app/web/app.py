"""The page's files, and the session as JSON.

No handler waits while it uses the session, so requests take effect one at a time.
"""

import json
import mimetypes
import secrets
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gin_app.session import Session
from gin_app.store.settings import PACES, title_of
from gin_app.web.guard import Guard
from gin_env.core.rules import MAX_TARGET, PRESETS
from gin_env.errors import InputError, one_of

MAX_BODY = 8192


class _Command(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    revision: str  # Of the position that the page was showing.


class _Plain(_Command):
    do: Literal["bot_move", "lay_off_all", "undo", "next_hand"]


class _Play(_Command):
    do: Literal["play"]
    action: int


class _Adjust(_Command):
    do: Literal["adjust"]
    pace: float
    sort: str


class _NewGame(_Command):
    do: Literal["new_game"]
    opponent: str
    preset: str
    target: int
    single_hands: bool
    big_gin: bool
    pace: float
    sort: str


_COMMAND: TypeAdapter[_Plain | _Play | _Adjust | _NewGame] = TypeAdapter(
    Annotated[_Plain | _Play | _Adjust | _NewGame, Field(discriminator="do")]
)


def _json(content: object, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content), status, media_type="application/json")


class _Api:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._revision = secrets.token_hex(8)

    async def state(self, _request: Request) -> Response:
        return _json(self._state())

    async def command(self, request: Request) -> Response:
        """Carry out a command, unless the table has moved on since the page last saw it."""
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            return _json({"error": "Send JSON."}, 415)
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BODY:
                return _json({"error": f"A command has at most {MAX_BODY} bytes."}, 413)
        try:
            command = _COMMAND.validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{' '.join(map(str, first['loc']))}: {first['msg']}") from None
        if command.revision != self._revision:
            return _json(self._state(), 409)
        self._carry_out(command)
        self._revision = secrets.token_hex(8)
        return _json(self._state())

    async def hint(self, _request: Request) -> Response:
        return _json({"revision": self._revision, "hint": asdict(self._session.hint())})

    async def review(self, request: Request) -> Response:
        steps = self._session.review(request.path_params["hand"])
        return _json(
            {
                "adviser": self._session.adviser,
                "names": self._session.names,
                "steps": [asdict(step) | {"move": step.move._asdict()} for step in steps],
            }
        )

    async def statistics(self, _request: Request) -> Response:
        return _json([asdict(standing) for standing in self._session.statistics()])

    async def menu(self, _request: Request) -> Response:
        return _json(
            {
                "opponents": [[name, title_of(name)] for name in self._session.opponents],
                "presets": {name: asdict(rules) for name, rules in PRESETS.items()},
                "paces": PACES,
                "max_target": MAX_TARGET,
            }
        )

    def _carry_out(self, command: _Plain | _Play | _Adjust | _NewGame) -> None:
        session, details = self._session, command.model_dump(exclude={"do", "revision"})
        if isinstance(command, _Play):
            session.play(command.action)
            return
        if isinstance(command, _NewGame):
            one_of("opponent", command.opponent, session.opponents)
        getattr(session, command.do)(**details)

    def _state(self) -> dict[str, Any]:
        position = asdict(self._session.position())
        return {"revision": self._revision, "notices": self._session.notices(), **position}


async def _refuse(_request: Request, error: Exception) -> Response:
    return _json({"error": str(error)}, 400 if isinstance(error, InputError) else 500)


def create_app(session: Session, port: int) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text.
    api = _Api(session)
    return Starlette(
        routes=[
            Route("/api/state", api.state),
            Route("/api/command", api.command, methods=["POST"]),
            Route("/api/hint", api.hint),
            Route("/api/review/{hand:int}", api.review),
            Route("/api/statistics", api.statistics),
            Route("/api/menu", api.menu),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(Guard, port=port)],
        exception_handlers={InputError: _refuse, OSError: _refuse},
    )
