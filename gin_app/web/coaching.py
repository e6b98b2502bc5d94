"""The coach's part of the JSON. Long work is done in slices, so that the page can show progress."""

from dataclasses import asdict
from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gin_app.coach.positions import analyse_position
from gin_app.display.names import names_in, summary, whose
from gin_app.session import Session
from gin_app.session.practice import NOTHING_DUE
from gin_app.study.figures import seat_rows
from gin_app.study.study import Study
from gin_app.web.bodies import MAX_BODY, first_fault, json_reply
from gin_env.errors import InputError
from gin_env.records import parse
from gin_env.records.game import RecordedGame
from gin_env.text import decode_text

SLICE = 0.3  # Seconds.
MAX_RECORD, MAX_GAMES = 1_000_000, 100


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _SetUp(_Body):
    hand: list[str]
    pile: list[str]
    they_took: list[str]
    stock: int | None
    scores: list[int] | None


class _Try(_Body):
    number: int
    move: int | str


B = TypeVar("B", bound=_Body)


class CoachApi:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._opened: dict[str, Study] = {}  # The games of the latest record that was sent.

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
        session, hand = self._session, request.path_params["hand"]
        game = request.query_params.get("game", "")
        if game in ("", "last") and not session.prices_moves:
            review = session.review_hand(hand, last_game=game == "last")
        elif (share := (study := self._study(request)).work(hand, seconds=SLICE)) < 1:
            return json_reply({"progress": share})
        else:
            review = study.review(hand, session.settings.sort)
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
                "graph": [asdict(point) for point in report.graph],
                "rows": seat_rows(report),
                "worst": [asdict(move) for move in report.worst(report.first_seen)],
                "whose": whose(study.names[report.first_seen]),
                "hands_finished": study.hands_finished,
            }
        )

    async def verdict(self, _request: Request) -> Response:
        line = self._session.verdict()
        return json_reply(line and asdict(line))

    async def cards(self, request: Request) -> Response:
        place = request.path_params
        cards = self._study(request).cards(**place) if place else self._session.cards()
        return json_reply([asdict(each) for each in cards])

    async def past_games(self, _request: Request) -> Response:
        games = self._session.tutor.past_games()
        return json_reply([{"game": f"past:{each.name}", "label": each.label} for each in games])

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
        given: dict[str, Any] = (await _read(request, _SetUp)).model_dump()
        settings = self._session.settings
        try:
            found = analyse_position(
                **given, rules=settings.rules, single_hand=settings.single_hands
            )
        except InputError as error:
            return json_reply({"refusal": str(error)})
        return json_reply(asdict(found))

    async def record(self, request: Request) -> Response:
        _require(request, "application/octet-stream")
        records = list(islice(parse(decode_text(await request.body())), MAX_GAMES + 1))
        if len(records) > MAX_GAMES:
            raise InputError(f"The page opens up to {MAX_GAMES} games. For more, use gin replay.")
        games = {f"opened:{at}": RecordedGame(each) for at, each in enumerate(records, start=1)}
        self._opened = {key: Study(game.record, names_in(game)) for key, game in games.items()}
        return json_reply([{"game": key, "label": summary(game)} for key, game in games.items()])

    def _study(self, request: Request) -> Study:
        game = request.query_params.get("game", "")
        if game in ("", "last"):
            return self._session.study(last_game=game == "last")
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
