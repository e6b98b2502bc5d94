"""The coach's routes: reviews, summaries, the 52 cards, practice and set-up positions, as JSON.

A page names a game by a key. "" is the game at the table and "last" is the one before it. Another
tab can change what those mean, so each review and summary comes with a key that lasts: `past:NAME`
for one of the person's games, `advised:NAME` for the same under an adviser, or `opened:...` for a
game of a record.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gin_app.coach.positions import set_up
from gin_app.coach.reviews import Study
from gin_app.coach.situations import Situation
from gin_app.session import Session, Settings
from gin_app.session.practice import NOTHING_DUE
from gin_app.study import analyse_position
from gin_app.text.names import summary, whose
from gin_app.text.rulebook import rules_title
from gin_app.text.words import pretty
from gin_app.web.bodies import MAX_BODY, json_reply, read_body, require_type
from gin_env.common.errors import InputError
from gin_env.common.text import decode_text, read_number
from gin_env.records.game import RecordedGame
from gin_env.records.reading import games_in

SLICE = 0.3  # Long work stops after so many seconds to report its progress, and is asked for again.
MAX_RECORD, MAX_GAMES = 1_000_000, 100
OPEN_GAMES = 4 * MAX_GAMES  # Those of the latest records that any page has sent.
GAMES_SHOWN = 30

GivenGames: TypeAlias = Sequence[RecordedGame | InputError]  # A record's, as they were read.


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _SetUp(_Body):
    hand: list[str]
    pile: list[str]
    they_took: list[str]
    stock: int | None
    scores: list[int] | None
    first_upcard: str | None = None
    took: bool = False

    def under(self, table: Settings) -> dict[str, Any]:
        """The arguments of `set_up`. A single hand has no scores, whatever the form still holds."""
        scores = None if table.single_hands else self.scores
        terms = {"rules": table.rules, "single_hand": table.single_hands, "scores": scores}
        return self.model_dump() | terms


class _Answer(_Body):
    number: int
    move: int | str


class Where(_Body):
    """A position to play on from: a move of a review, a mistake in practice, or one set up."""

    move: tuple[str, int, int] | None = None  # The game's key, the hand, and the move's number.
    mistake: int | None = None
    set_up: _SetUp | None = None


class CoachRoutes:
    def __init__(self, session: Session, games: GivenGames = ()) -> None:
        """The page opens on the `games`, if any are given."""
        self._session, self._given = session, games
        self._opened: dict[str, Study] = {}  # By key, the latest opened last.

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
            Route("/api/set-up", self.set_up_rules),
            Route("/api/analyse", self.analyse, methods=["POST"], max_body_size=MAX_BODY),
            Route("/api/record", self.record, methods=["POST"], max_body_size=MAX_RECORD),
            Route("/api/given", self.given),
        ]

    def situation(self, where: Where) -> Situation:
        if where.move:
            key, hand, number = where.move
            return self._study(key, advised=True).situation(hand, number)
        if where.set_up:
            return set_up(**where.set_up.under(self._session.own_settings))
        return self._session.practice.situation(where.mistake or 0)

    # Reviews.

    async def review(self, request: Request) -> Response:
        key, hand = request.query_params.get("game", ""), request.path_params["hand"]
        study = self._study(key, advised=True)
        if (share := study.work(hand, seconds=SLICE if study.judge.prices_moves else math.inf)) < 1:
            return json_reply({"game": _lasting(key, study), "progress": share})
        review = study.review(hand, self._session.settings.sort)
        steps = [asdict(step) | {"move": step.move._asdict()} for step in review.steps]
        return json_reply(asdict(review) | {"game": _lasting(key, study), "steps": steps})

    async def summary(self, request: Request) -> Response:
        study = self._study(key := request.query_params.get("game", ""), advised=False)
        if (share := study.work(seconds=SLICE)) < 1:
            return json_reply({"game": _lasting(key, study), "progress": share})
        found = study.report()
        page = {
            "game": _lasting(key, study),
            "names": study.names,
            "rows": found.rows(),
            "worst": [asdict(move) for move in found.worst(found.first_seen)],
            "whose": whose(study.names[found.first_seen]),
            "whose_chance": whose(study.names[0]),
            "hands_finished": study.hands_finished,
        }
        return json_reply(asdict(replace(found, moves=())) | page)

    async def verdict(self, _request: Request) -> Response:
        line = self._session.verdict()
        return json_reply(line and asdict(line))

    async def cards(self, request: Request) -> Response:
        """At a move of a review or, if none is named, at the table."""
        if move := request.path_params:
            grid = self._study(request.query_params.get("game", ""), advised=True).grid(**move)
        else:
            grid = self._session.tutor.grid(self._session.save)
        return json_reply(asdict(grid))

    # Lists of games.

    async def past_games(self, request: Request) -> Response:
        """A page of them. The last has `more` if earlier ones follow."""
        skip = read_number(request.query_params.get("skip", "0"))
        games = self._session.tutor.past_games(GAMES_SHOWN + 1, skip)
        page: list[dict[str, Any]] = [{"game": f"past:{g.name}", "label": g.label} for g in games]
        if page[GAMES_SHOWN:]:
            page[-2]["more"] = True
        return json_reply(page[:GAMES_SHOWN])

    async def record(self, request: Request) -> Response:
        require_type(request, "application/octet-stream")
        data = await request.body()
        games = list(islice(games_in(decode_text(data), "The record"), MAX_GAMES + 1))
        if len(games) > MAX_GAMES:
            raise InputError(f"The page opens up to {MAX_GAMES} games. For more, use gin replay.")
        if all(isinstance(game, InputError) for game in games):
            raise InputError(str(games[0]))
        return json_reply(self._open(games, hashlib.blake2b(data, digest_size=8).hexdigest()))

    async def given(self, _request: Request) -> Response:
        """The games of `gin replay --web`."""
        return json_reply(self._open(self._given, "given"))

    def _open(self, games: GivenGames, source: str) -> list[dict[str, str | None]]:
        lines: list[dict[str, str | None]] = []
        for number, game in enumerate(games, start=1):
            if isinstance(game, InputError):
                lines.append({"game": None, "label": f"Game {number} cannot be read. {game}"})
                continue
            key = f"opened:{source}:{number}"
            study = self._opened.pop(key, None)
            self._opened[key] = study or self._session.tutor.study_of_record(game)
            lines.append({"game": key, "label": summary(game)})
        self._opened = dict(list(self._opened.items())[-OPEN_GAMES:])
        return lines

    # Practice and set-up positions.

    async def practice(self, _request: Request) -> Response:
        puzzle = self._session.practice.next()
        return json_reply(asdict(puzzle) if puzzle else {"nothing": NOTHING_DUE})

    async def answer(self, request: Request) -> Response:
        given = await read_body(request, _Answer)
        try:
            return json_reply(asdict(self._session.practice.answer(given.number, given.move)))
        except InputError as error:
            return json_reply({"refusal": str(error)})

    async def set_up_rules(self, _request: Request) -> Response:
        """The terms under which a position is set up, which are the person's own."""
        own = self._session.own_settings
        length = "a single hand" if own.single_hands else f"a game to {own.rules.target}"
        terms = f"{rules_title(own.rules)}, in {length}."
        return json_reply({"terms": terms, "single_hands": own.single_hands})

    async def analyse(self, request: Request) -> Response:
        try:
            given = await read_body(request, _SetUp)
            return json_reply(asdict(analyse_position(**given.under(self._session.own_settings))))
        except InputError as error:
            return json_reply({"refusal": pretty(str(error))})

    def _study(self, key: str, *, advised: bool) -> Study:
        session, (source, _, name) = self._session, key.partition(":")
        if key in ("", "last"):
            return session.study(last_game=key == "last", advised=advised)
        if source in ("past", "advised"):
            save = session.save if name == session.save.name else session.folder.game(name)
            use_adviser = advised and source == "advised"
            return session.tutor.advised(save) if use_adviser else session.tutor.study_of(save)
        if key not in self._opened:
            raise InputError("That record is not open any more. Open it again.")
        return self._opened[key]


def _lasting(key: str, study: Study) -> str:
    if key.startswith("opened:"):
        return key
    return f"{'past' if study.judge.prices_moves else 'advised'}:{study.name}"
