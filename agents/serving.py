"""`gin serve`: any of our agents, as a program that speaks the protocol of docs/protocol.md."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Annotated, Any, TypeAlias, cast

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from agents.external.boundary import AgentError
from agents.external.player import ExternalAgent, ExternalPlayer, HandEnd
from agents.external.programs import PROTOCOL
from agents.loading import AgentName, find_player
from agents.players import Agent, Player
from gin_env.common.errors import InputError, brief
from gin_env.common.processes import torch_on_one_thread
from gin_env.core.actions import describe
from gin_env.core.earlier import EarlierHand
from gin_env.core.rules import Rules
from gin_env.envs.view import Event
from gin_env.reconstruction import observation_after

MAX_REQUEST = 2**20  # Bytes.
MAX_GAMES = 10_000  # In play at once. Past that the oldest is closed, and begins anew if it is met.

_Message: TypeAlias = dict[str, Any]
_RulesOrText = Annotated[Rules, BeforeValidator(lambda r: Rules.parse(r) if type(r) is str else r)]


@dataclass(frozen=True, kw_only=True)
class _ShortView:
    """The fields of a `View` from which the rest follow."""

    hand: tuple[str, ...]
    first_upcard: str
    i_dealt: bool
    events: tuple[Event, ...] = ()
    rules: _RulesOrText = field(default_factory=Rules)
    single_hand: bool = False
    scores: tuple[int, int] = (0, 0)
    hands_won: tuple[int, int] = (0, 0)
    earlier_hands: tuple[EarlierHand, ...] = ()


@dataclass(frozen=True)
class _Game:
    """The fields of a request that say which game it is about."""

    game: int | str = 0
    seed: Annotated[int, Field(ge=0)] = 0


_GAME, _VIEW, _HAND_END = TypeAdapter(_Game), TypeAdapter(_ShortView), TypeAdapter(HandEnd)


def serve(agent: AgentName, requests: IO[bytes], answer: Callable[[bytes], object]) -> None:
    """Give `answer` a line for each request for a move, until `requests` ends.

    A request that makes no sense is answered with an error, and the next is served as usual.
    """
    server = _Server(find_player(agent))
    with server.player.closing(), contextlib.closing(server), torch_on_one_thread():
        while line := requests.readline(MAX_REQUEST + 1):
            if len(line) > MAX_REQUEST:
                raise InputError(f"A request is at most {MAX_REQUEST // 2**20} MB long.")
            if line.strip() and (reply := server.reply(line)):
                answer(json.dumps(reply).encode() + b"\n")


class _Server:
    def __init__(self, player: Player) -> None:
        self.player = player
        self._agents: dict[int | str, Agent] = {}  # By game.

    def reply(self, line: bytes) -> _Message | None:
        request: _Message = {}
        try:
            request = _read(line)
            return self._carry_out(request)
        except AgentError:  # If the agent fails, so does the server.
            raise
        except ValidationError as errors:
            error = errors.errors()[0]
            problem = f"{'.'.join(map(str, error['loc'])) or 'view'}: {error['msg']}"
        except InputError as error:
            problem = str(error)
        return {"id": request.get("id"), "error": problem}

    def close(self) -> None:
        for game in list(self._agents):
            self._end_game(game)

    def _carry_out(self, request: _Message) -> _Message | None:
        if (version := request.get("protocol")) != PROTOCOL:
            raise InputError(f"This server speaks protocol {PROTOCOL}, not {brief(version)}.")
        game, view, player = _GAME.validate_python(request), request.get("view"), self.player
        match request.get("type"):
            case "move":
                observation = observation_after(**vars(_VIEW.validate_python(view)))
                move = describe(self._agent(game).act(observation))
                return {"id": request.get("id"), "move": move}
            case "hand_end" if isinstance(player, ExternalPlayer) and player.hears_hand_ends:
                whole = {**view, "legal_actions": ()} if isinstance(view, dict) else view
                end = _HAND_END.validate_python({**request, "view": whole})
                cast(ExternalAgent, self._agent(game)).end_hand(end)
            case "game_end":
                self._end_game(game.game)
        return None

    def _end_game(self, game: int | str) -> None:
        if isinstance(agent := self._agents.pop(game, None), ExternalAgent):
            agent.close()

    def _agent(self, game: _Game) -> Agent:
        if game.game not in self._agents:
            if len(self._agents) >= MAX_GAMES:
                self._end_game(next(iter(self._agents)))
            self._agents[game.game] = self.player.agent(game.seed)
        return self._agents[game.game]


def _read(line: bytes) -> _Message:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(line), dict):
            return request
    raise InputError("A request is one JSON object on one line.")
