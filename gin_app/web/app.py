"""The page's files, and the session as JSON.

No handler waits while it uses the session, so requests take effect one at a time. A move is made
only in the position in which it was chosen, so a repeated request does nothing. The page can choose
only among the built-in agents, the one given to --vs, and those of saved games.
"""

import mimetypes
import secrets
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gin_app.session import Session
from gin_app.session.settings import PACES
from gin_app.session.tutor import WEEKS_TITLE
from gin_app.text.opponents import by_rating
from gin_app.text.rulebook import (
    comparison,
    house_rules,
    lessons,
    preset_title,
    rules_summary,
    rules_title,
)
from gin_app.web.bodies import MAX_BODY, json_reply, read_body
from gin_app.web.coach import CoachRoutes, GivenGames
from gin_app.web.commands import COMMAND, carry_out
from gin_env.common.errors import InputError
from gin_env.core.rules import MAX_TARGET, PRESETS, Rules, nearest_preset


class _Api:
    def __init__(self, session: Session, games: GivenGames) -> None:
        self._session, self.coach = session, CoachRoutes(session, games)
        self._revision = secrets.token_hex(8)

    async def state(self, _request: Request) -> Response:
        return json_reply(self._state())

    async def command(self, request: Request) -> Response:
        """Carry out a command, unless the game has moved on since the page last saw it."""
        command = await read_body(request, COMMAND)
        if command.revision != self._revision:
            return json_reply(self._state(), 409)
        if objection := carry_out(command, self._session, self.coach):
            return json_reply(self._state() | objection)
        self._revision = secrets.token_hex(8)
        return json_reply(self._state())

    async def hint(self, request: Request) -> Response:
        hint = self._session.hint(longer="longer" in request.query_params)
        return json_reply({"revision": self._revision, "hint": asdict(hint)})

    async def last_game(self, _request: Request) -> Response:
        position = self._session.last_game()
        return json_reply(position and asdict(position))

    async def menu(self, _request: Request) -> Response:
        session, own = self._session, self._session.own_settings
        presets = {
            name: asdict(rules) | {"title": preset_title(name)} for name, rules in PRESETS.items()
        }
        return json_reply(
            {
                "about": {each.name: asdict(each) for each in by_rating(session.opponents)},
                "weeks": session.tutor.week_rows(),
                "weeks_title": WEEKS_TITLE,
                "presets": presets,
                "house_rules": [asdict(rule) for rule in house_rules()],
                "settings": asdict(own),
                "rules": asdict(own.rules) | {"preset": nearest_preset(own.rules)},
                "summary": rules_summary(own.rules),
                "paces": PACES,
                "max_target": MAX_TARGET,
                "unfinished": [
                    {"name": game.name, "label": game.label} for game in session.unfinished_games()
                ],
                "standings": [asdict(standing) for standing in session.statistics()],
                "statistics_remark": session.folder.statistics_remark(),
            }
        )

    async def rules_in_words(self, request: Request) -> Response:
        """For the rules that the menu's form holds. While one is half typed, this says why not."""
        try:
            return json_reply(rules_summary(Rules.parse(request.query_params.get("rules", ""))))
        except InputError as error:
            return json_reply(str(error))

    async def rules(self, _request: Request) -> Response:
        settings = self._session.settings
        taught = lessons(settings.rules, single_hand=settings.single_hands)
        return json_reply(
            {
                "in_play": rules_title(settings.rules),
                "lessons": [asdict(lesson) for lesson in taught],
                "presets": [preset_title(name) for name in PRESETS],
                "comparison": comparison(),
            }
        )

    def _state(self) -> dict[str, Any]:
        session = self._session
        return {
            "revision": self._revision,
            "game": session.save.name,
            "notices": session.notices(),
            "has_last_game": session.last_game() is not None,
            "prices_moves": session.tutor.judge.prices_moves,
            "verdict": (line := session.verdict()) and asdict(line),
            **asdict(session.position()),
        }


async def _refuse(_request: Request, error: Exception) -> Response:
    return json_reply({"error": str(error)}, 500 if isinstance(error, OSError) else 400)


async def _apologise(_request: Request, _error: Exception) -> Response:
    message = "Something went wrong at the table. Your game is saved, and the terminal says more."
    return json_reply({"error": message}, 500)


def create_app(session: Session, games: GivenGames = ()) -> Starlette:
    """The table's routes. They check nobody, so serve them only behind a `Guard`."""
    # Windows may have these types down as plain text.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    mimetypes.add_type("text/html", ".html")
    mimetypes.add_type("image/svg+xml", ".svg")
    api = _Api(session, games)
    return Starlette(
        routes=[
            Route("/api/state", api.state),
            Route("/api/command", api.command, methods=["POST"], max_body_size=MAX_BODY),
            Route("/api/hint", api.hint),
            Route("/api/last-game", api.last_game),
            Route("/api/menu", api.menu),
            Route("/api/rules", api.rules),
            Route("/api/rules-in-words", api.rules_in_words),
            *api.coach.routes(),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        exception_handlers={
            InputError: _refuse,
            OSError: _refuse,
            ClientDisconnect: _refuse,
            Exception: _apologise,
        },
    )
