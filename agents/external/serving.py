"""The other end of the protocol: any of our agents, as a program that others can seat.

A request gives a view in cards and words. Playing its hand again makes an observation of it.
"""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import IO, Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from agents.external.guests import HandEnd, Seat, observe_all
from agents.external.programs import PROTOCOL
from agents.loading import AgentName, find_player
from agents.players import Agent, Player
from gin_env.common.errors import InputError, brief, one_of, whole_number
from gin_env.common.processes import torch_on_one_thread
from gin_env.core.actions import DRAW, PASS, TAKE, describe
from gin_env.core.earlier import EarlierHand, remember_all
from gin_env.core.engine import OVER, deal, new_games, play
from gin_env.core.notation import NAMES, each, parse_card, parse_cards
from gin_env.core.rules import MAX_HANDS, Rules, most_points
from gin_env.core.sight import SIGHT, is_legal, look
from gin_env.view import Event

_ME, _THEM = 0, 1
_ACTIONS = {"pass": PASS, "take": TAKE, "draw": DRAW}

RulesOrText = Annotated[Rules, BeforeValidator(lambda r: Rules.parse(r) if type(r) is str else r)]

MAX_REQUEST = 2**20  # Bytes.
MAX_GAMES = 10_000  # In play at once. Past that the oldest is closed, and begins anew if it is met.


@dataclass(frozen=True, kw_only=True)
class Told:
    """The part of a `View` from which the rest follows."""

    hand: tuple[str, ...]
    first_upcard: str
    i_dealt: bool
    events: tuple[Event, ...] = ()
    rules: RulesOrText = field(default_factory=Rules)
    single_hand: bool = False
    scores: tuple[int, int] = (0, 0)
    hands_won: tuple[int, int] = (0, 0)
    earlier_hands: tuple[EarlierHand, ...] = ()


def observation_of(told: Told) -> dict[str, Any]:
    """The observation of a seat that is to move. Any story that the rules forbid is refused."""
    games, sights = new_games(1, told.rules, single_hand=told.single_hand), np.zeros(1, SIGHT)
    game, sight = games[0], sights[0]
    game.scores = [whole_number("A score", n, 0, told.rules.target - 1) for n in told.scores]
    game.hands_won = [whole_number("hands_won", n, 0, MAX_HANDS) for n in told.hands_won]
    remember_all(game.earlier, told.earlier_hands, most_points(told.rules, any_bonus=True))
    game.dealer, game.deck = _ME if told.i_dealt else _THEM, _a_deck_for(told)
    deal(game)
    for number, (mine, move, card) in enumerate(told.events, start=1):
        action = parse_card(str(card)) if move == "discard" else _ACTIONS[move]
        look(game, _ME if mine else _THEM, sight)
        wrong_card = move == "take" and card is not None and parse_card(card) != game.upcard
        if wrong_card or not is_legal(sight, action):
            raise InputError(f"Event {number}, a {move}, is not a legal move there.")
        play(game, action)
    if game.phase == OVER or game.mover != _ME:
        raise InputError("After these events it is not this seat's move.")
    if game.hands[_ME] != parse_cards(told.hand):
        raise InputError("These events do not leave that hand.")
    look(game, _ME, sight)
    vectors, masks = observe_all(sights, np.zeros(1, np.int64))
    return {"observation": vectors[0], "action_mask": masks[0]}


def _a_deck_for(told: Told) -> list[int]:
    """One of the decks that could have led here. The seat cannot tell them apart."""
    upcard = parse_card(told.first_upcard)
    deck: list[int | None] = [None] * 20 + [upcard]
    # By seat: the places of its cards that no event has named yet, earliest first.
    unnamed = [list(range(first, 20, 2)) for first in ((1, 0) if told.i_dealt else (0, 1))]
    named: list[set[int]] = [set(), set()]
    pile = [upcard]

    def name(seat: int, cards: Sequence[int]) -> None:
        for card in cards:
            if card not in named[seat] and unnamed[seat]:
                deck[unnamed[seat].pop(0)] = card
            named[seat].discard(card)

    for mine, move, text in told.events:
        seat = _ME if mine else _THEM
        one_of("event before a move", move, (*_ACTIONS, "discard"))
        if move == "draw" and mine:
            deck.append(drawn := parse_card(str(text)))
            named[seat].add(drawn)
        elif move == "draw":
            unnamed[seat].append(len(deck))
            deck.append(None)
        elif move == "take" and pile:
            named[seat].add(pile.pop())
        elif move == "discard":
            pile.append(parse_card(str(text)))
            name(seat, pile[-1:])
    name(_ME, list(each(parse_cards(told.hand))))

    placed = [card for card in deck if card is not None]
    for twice in (card for card in placed if placed.count(card) > 1):
        raise InputError(f"{NAMES[twice]} would have to be in two places.")
    if len(deck) > 52:
        raise InputError("These events draw more cards than the stock has.")
    spare = iter(sorted(set(range(52)) - set(placed)))
    return [next(spare) if card is None else card for card in deck + [None] * (52 - len(deck))]


@dataclass(frozen=True)
class _Address:
    game: int | str = 0
    seed: Annotated[int, Field(ge=0)] = 0


_ADDRESS, _TOLD, _HAND_END = TypeAdapter(_Address), TypeAdapter(Told), TypeAdapter(HandEnd)


def serve(agent: AgentName, requests: IO[bytes], answer: Callable[[bytes], object]) -> None:
    """Give `answer` a line for each request for a move, until `requests` ends.

    A request that makes no sense is answered with an error, and the next is served as usual.
    """
    responder = _Responder(find_player(agent))
    with responder.player.closing(), contextlib.closing(responder), torch_on_one_thread():
        while line := requests.readline(MAX_REQUEST + 1):
            if len(line) > MAX_REQUEST:
                raise InputError(f"A request is at most {MAX_REQUEST // 2**20} MB long.")
            if line.strip() and (reply := responder.reply(line)):
                answer(json.dumps(reply).encode() + b"\n")


class _Responder:
    def __init__(self, player: Player) -> None:
        self.player = player
        self._seats: dict[int | str, Agent] = {}  # By game.

    def reply(self, line: bytes) -> dict[str, Any] | None:
        request: dict[str, Any] = {}
        try:
            request = _read(line)
            turn = self._understand(request)
        except ValidationError as errors:
            error = errors.errors()[0]
            problem = f"{'.'.join(map(str, error['loc'])) or 'view'}: {error['msg']}"
        except InputError as error:
            problem = str(error)
        else:
            return turn()  # Outside the `try`: if the agent fails, so does the server.
        return {"id": request.get("id"), "error": problem}

    def _understand(self, request: dict[str, Any]) -> Callable[[], dict[str, Any] | None]:
        if (version := request.get("protocol")) != PROTOCOL:
            raise InputError(f"This server speaks protocol {PROTOCOL}, not {brief(version)}.")
        address, kind = _ADDRESS.validate_python(request), request.get("type")
        if kind == "move":
            told = _TOLD.validate_python(request.get("view"))
            self.player.check_rules(told.rules)
            seen, number = observation_of(told), request.get("id")
            return lambda: {"id": number, "move": describe(self._seat(address).act(seen))}
        if kind == "hand_end" and getattr(self.player, "listens", False):
            view = request.get("view")
            whole = {**view, "legal_actions": ()} if isinstance(view, dict) else view
            end = _HAND_END.validate_python({**request, "view": whole})
            return lambda: self._seat(address).end_hand(end)  # type: ignore[attr-defined]
        return lambda: self._close(address.game) if kind == "game_end" else None

    def _seat(self, address: _Address) -> Agent:
        if address.game not in self._seats:
            if len(self._seats) >= MAX_GAMES:
                self._close(next(iter(self._seats)))
            self._seats[address.game] = self.player.agent(address.seed)
        return self._seats[address.game]

    def _close(self, game: int | str) -> None:
        if isinstance(seat := self._seats.pop(game, None), Seat):
            seat.close()

    def close(self) -> None:
        for game in list(self._seats):
            self._close(game)


def _read(line: bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(line), dict):
            return request
    raise InputError("A request is one JSON object on one line.")
