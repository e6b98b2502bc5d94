"""A file's moves as arrays. Games that stand just as `to_text` wrote them take a short cut.

It checks all that `reading` does, a hand at a compiled call, but explains nothing. From the first
game that it cannot vouch for, `reading` takes over.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gin_env.common.errors import InputError
from gin_env.core.actions import ACTIONS
from gin_env.core.cards import NO_CARD
from gin_env.core.engine import (
    FINISHED,
    LAYING_OFF,
    OVER,
    PLAYING,
    deal,
    new_games,
    next_hand,
    play,
)
from gin_env.core.notation import NAMES
from gin_env.core.scoring import NOBODY, OUTCOMES
from gin_env.core.sight import SIGHT, is_legal
from gin_env.envs.layout import LATEST, SIZES
from gin_env.envs.observation import Mask, Vector, observe_seat
from gin_env.jit import Bytes, Records, kernel
from gin_env.records.decisions import MoveRows, decisions
from gin_env.records.hand import copy_of
from gin_env.records.model import IDS, SEATS, THROWS, Move, Record, Score
from gin_env.records.reading import games_in, parse, read_text
from gin_env.records.writing import move_text, score_text

_HAND = re.compile(r"\nhand (\d+)\ndealer ([AB])\ndeck (.*)\n((?:[AB] .*\n)+)result (.*)\n")
_GAME = re.compile(
    r"\n*(?P<heading>gin-record [12]\n(?:(?:player|rules|rule|play) [^\r\n]*\n)*)"
    r"(?:note source \w[\w ,]{0,200}\n)?"
    rf"(?P<hands>(?:{_HAND.pattern})+)\nend(?:\n|\Z)"
)
_SEAT, _ACTION, _PICKED_UP, _LAYING_OFF = range(4)  # The bytes of a move's code.


class GameRows(NamedTuple):
    heading: Record
    moves: MoveRows  # In the latest version.
    scores: list[Score | None]  # By hand.
    winner: int | None


def read_rows(path: Path, progress: Callable[[float], object]) -> Iterator[GameRows]:
    """Each game of a file, checked. After each, `progress` is told the share read."""
    text, done = read_text(path), 0
    plain, at, short_cut = text.replace("\r\n", "\n").rstrip("\n"), 0, _ShortCut()
    while (written := _GAME.match(plain, at)) and (rows := short_cut.read(written)):
        at, done = written.end(), done + 1
        progress(at / len(plain))
        yield rows
    if at == len(plain) > 0:
        return
    games = games_in(text, path, lambda share: progress(max(share, at / len(text))))
    for game in itertools.islice(games, done, None):
        if isinstance(game, InputError):
            raise game
        record = game.record
        scores = [hand.score for hand in record.hands]
        yield GameRows(game.heading, decisions(record, LATEST), scores, game.winner)


class _ShortCut:
    def __init__(self) -> None:
        self._codes = {move_text(move): _code(move) for move in _all_moves()}
        self._starts: dict[str, tuple[Record, Records]] = {}  # By the text of the heading.
        self._sights = np.zeros(1, SIGHT)

    def read(self, written: re.Match[str]) -> GameRows | None:
        hands = _HAND.findall(written["hands"])
        try:
            heading, start = self._starts.get(written["heading"]) or self._start(written)
            decks = [bytes([IDS[card] for card in hand[2].split(" ")]) for hand in hands]
            lines = [hand[3].split("\n")[:-1] for hand in hands]
            codes = b"".join([self._codes[line] for each in lines for line in each])
        except (InputError, KeyError):
            return None
        moves = np.frombuffer(codes, np.int8).reshape(-1, 4)
        vectors = np.empty((len(moves), SIZES[LATEST]), np.int16)
        masks, places = np.empty((len(moves), ACTIONS), np.int8), np.empty(len(moves), np.int64)
        games, end = copy_of(start), 0
        scores: list[Score | None] = []
        for place, (number, dealer, _, _, result) in enumerate(hands):
            deck, rows = decks[place], slice(end, end := end + len(lines[place]))
            if number != str(place + 1) or not len(deck) == len(set(deck)) == 52:
                return None
            dealt = SEATS.index(dealer), np.frombuffer(deck, np.int8)
            if not _replay(games, self._sights, *dealt, moves[rows], vectors[rows], masks[rows]):
                return None
            outcome, won, points, winner = _ending(games)
            scores.append(score := Score(OUTCOMES[outcome], _seat(won), points))
            if score_text(score) != result:
                return None
            places[rows] = place
        actions, seats = moves[:, _ACTION].astype(np.int64), moves[:, _SEAT].astype(np.int64)
        made = MoveRows(vectors, masks, actions, seats, places)
        return GameRows(heading, made, scores, _seat(winner))

    def _start(self, written: re.Match[str]) -> tuple[Record, Records]:
        """A heading that is new is left to `reading`."""
        heading = next(parse(written[0]))
        games = new_games(1, heading.rules, single_hand=heading.single_hand)
        games["manual_layoffs"] = True
        return self._starts.setdefault(written["heading"], (heading, games))


def _all_moves() -> Iterator[Move]:
    for seat in range(2):
        yield from (Move(seat, kind) for kind in ("pass", "done", "big_gin"))
        yield from (Move(seat, kind, card) for kind in (*THROWS, "take", "draw") for card in NAMES)


def _code(move: Move) -> bytes:
    picked_up = IDS[move.card] if move.card and move.kind not in THROWS else NO_CARD
    numbers = move.seat, move.action, picked_up, move.kind in ("layoff", "done")
    return np.array(numbers, np.int8).tobytes()


def _seat(winner: int) -> int | None:
    return None if winner == NOBODY else winner


@kernel
def _replay(
    games: Records,
    sights: Records,
    dealer: int,
    deck: Bytes,
    moves: Bytes,
    vectors: Vector,
    masks: Mask,
) -> bool:
    """Whether that is the game's next hand, legal and whole. Its rows are filled on the way."""
    game, sight = games[0], sights[0]
    if game.hands_played:
        next_hand(game)
        if game.status != PLAYING or game.dealer != dealer:
            return False
    game.dealer = dealer
    for place in range(52):
        game.deck[place] = deck[place]
    deal(game)
    for row, move in enumerate(moves):
        observe_seat(game, game.mover, sight, vectors[row], masks[row])
        action: Any = np.int64(move[_ACTION])
        is_due = move[_SEAT] == game.mover and move[_LAYING_OFF] == (game.phase == LAYING_OFF)
        if not (is_due and is_legal(sight, action)):
            return False
        play(game, action)
        if move[_PICKED_UP] != NO_CARD and move[_PICKED_UP] != game.drawn:
            return False
    return bool(game.phase == OVER)


@kernel
def _ending(games: Records) -> tuple[int, int, int, int]:
    """The hand's outcome, winner and points, and the game's winner."""
    game = games[0]
    winner = game.winner if game.status == FINISHED else NOBODY
    return game.outcome, game.hand_winner, game.points, winner
