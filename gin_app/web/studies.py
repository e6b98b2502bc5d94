"""Reviews and practice as JSON. Long work is done in slices, so that the page can show progress."""

import hashlib
import math
from dataclasses import asdict
from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gin_app.coach.positions import analyse_position
from gin_app.coach.rows import seat_rows
from gin_app.coach.study import Study
from gin_app.session import Session, Settings
from gin_app.session.practice import NOTHING_DUE
from gin_app.session.tutor import study_of_file
from gin_app.text.names import summary, whose
from gin_app.web.bodies import MAX_BODY, first_fault, json_reply
from gin_env.common.errors import InputError
from gin_env.common.text import decode_text, read_number
from gin_env.records.reading import games_in

SLICE = 0.3  # Seconds.
MAX_RECORD, MAX_GAMES = 1_000_000, 100
OPEN_GAMES = 4 * MAX_GAMES  # From the latest records sent, by any page.
GAMES_SHOWN = 30


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class SetUp(_Body):
    hand: list[str]
    pile: list[str]
    they_took: list[str]
    stock: int | None
    scores: list[int] | None
    first_upcard: str | None = None
    took: bool = False

    def under(self, table: Settings) -> dict[str, Any]:
        return self.model_dump() | {"rules": table.rules, "single_hand": table.single_hands}


class _Try(_Body):
    number: int
    move: int | str


B = TypeVar("B", bound=_Body)


class Studies:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._opened: dict[str, Study] = {}  # By a digest of the record, and the game's number.

    def routes(self) -> list[Route]:
        return [
            Route("/api/review/{hand:int}", self.review),
            Route("/api/summary", self.summary),
            Route("/api/verdict", self.verdict),
            Route("/api/cards", self.cards),
            Route("/api/cards/{hand:int}/{number:int}", self.cards),
            Route("/api/past-games", self.past_games),
            Route("/api/practice", self.practice),
            Route("/api/answer", self.answer, methods=["POST"], max_body_size=MAX_BODY),
            Route("/api/analyse", self.analyse, methods=["POST"], max_body_size=MAX_BODY),
            Route("/api/record", self.record, methods=["POST"], max_body_size=MAX_RECORD),
        ]

    async def review(self, request: Request) -> Response:
        study, hand = self._study(request, advised=True), request.path_params["hand"]
        if (share := study.work(hand, seconds=SLICE if study.judge.prices_moves else math.inf)) < 1:
            return json_reply({"progress": share})
        review = study.review(hand, self._session.settings.sort)
        steps = [asdict(step) | {"move": step.move._asdict()} for step in review.steps]
        return json_reply(asdict(review) | {"steps": steps})

    async def summary(self, request: Request) -> Response:
        if (share := (study := self._study(request)).work(seconds=SLICE)) < 1:
            return json_reply({"progress": share})
        report = study.report()
        return json_reply(
            {
                "names": study.names,
                "in_points": report.in_points,
                "answer": report.answer,
                "account": asdict(report.account),
                "notes": report.notes,
                "graph": [asdict(point) for point in report.graph],
                "rows": seat_rows(report),
                "worst": [asdict(move) for move in report.worst(report.first_seen)],
                "whose": whose(study.names[report.first_seen]),
                "whose_chance": whose(study.names[0]),
                "hands_finished": study.hands_finished,
            }
        )

    async def verdict(self, _request: Request) -> Response:
        line = self._session.verdict()
        return json_reply(line and asdict(line))

    async def cards(self, request: Request) -> Response:
        place = request.path_params
        grid = self._study(request).grid(**place) if place else self._session.grid()
        return json_reply(asdict(grid) if "grid" in request.query_params else asdict(grid)["cards"])

    async def past_games(self, request: Request) -> Response:
        """A page of them. The last has `more` if earlier ones follow."""
        skip = read_number(request.query_params.get("skip", "0"))
        games = self._session.tutor.past_games(GAMES_SHOWN + 1, skip)
        page: list[dict[str, Any]] = [{"game": f"past:{g.name}", "label": g.label} for g in games]
        if page[GAMES_SHOWN:]:
            page[-2]["more"] = True
        return json_reply(page[:GAMES_SHOWN])

    async def practice(self, _request: Request) -> Response:
        puzzle = self._session.practice.next()
        return json_reply(asdict(puzzle) if puzzle else {"nothing": NOTHING_DUE})

    async def answer(self, request: Request) -> Response:
        given = await _read(request, _Try)
        try:
            return json_reply(asdict(self._session.practice.answer(given.number, given.move)))
        except InputError as error:
            return json_reply({"refusal": str(error)})

    async def analyse(self, request: Request) -> Response:
        """Under the rules of the table."""
        given = await _read(request, SetUp)
        try:
            found = analyse_position(**given.under(self._session.settings))
        except InputError as error:
            return json_reply({"refusal": str(error)})
        return json_reply(asdict(found))

    async def record(self, request: Request) -> Response:
        _require(request, "application/octet-stream")
        data, lines = await request.body(), list[dict[str, str | None]]()
        games = list(islice(games_in(decode_text(data), "The record"), MAX_GAMES + 1))
        if len(games) > MAX_GAMES:
            raise InputError(f"The page opens up to {MAX_GAMES} games. For more, use gin replay.")
        if all(isinstance(game, InputError) for game in games):
            raise InputError(str(games[0]))
        for at, game in enumerate(games, start=1):
            if isinstance(game, InputError):
                lines.append({"game": None, "label": f"Game {at} cannot be read. {game}"})
                continue
            key = f"opened:{hashlib.blake2b(data, digest_size=8).hexdigest()}:{at}"
            self._opened.setdefault(key, study_of_file(game, self._session.tutor.history))
            self._opened[key] = self._opened.pop(key)  # The latest go last.
            lines.append({"game": key, "label": summary(game)})
        self._opened = dict(list(self._opened.items())[-OPEN_GAMES:])
        return json_reply(lines)

    def _study(self, request: Request, *, advised: bool = False) -> Study:
        return self.study(request.query_params.get("game", ""), advised=advised)

    def study(self, game: str, *, advised: bool) -> Study:
        """By the name that the page has for a game."""
        if game in ("", "last"):
            return self._session.study(last_game=game == "last", advised=advised)
        if game.startswith("past:"):
            return self._session.tutor.study(game.removeprefix("past:"))
        if game not in self._opened:
            raise InputError("That record is not open any more. Open it again.")
        return self._opened[game]


async def _read(request: Request, kind: type[B]) -> B:
    _require(request, "application/json")
    try:
        return kind.model_validate_json(await request.body())
    except ValidationError as error:
        raise first_fault(error) from None


def _require(request: Request, content_type: str) -> None:
    """A form on another site can send neither of the types that are asked for."""
    if request.headers.get("content-type", "").partition(";")[0] != content_type:
        raise InputError(f"Send {content_type}.")
