"""The other end of the protocol: any of our agents, as a program that others can seat."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from agents.loading import AgentName, find_player
from agents.outside import protocol
from agents.outside.guests import Seat
from agents.outside.hand_end import HandEnd
from agents.outside.retelling import Told, observation_of
from agents.players import Agent, Player
from agents.workers import torch_on_one_thread
from gin_env.core.actions import describe
from gin_env.errors import InputError, brief

MAX_REQUEST = 2**20  # Bytes.
MAX_GAMES = 10_000  # In play at once. Past that the oldest is closed, and begins anew if it is met.


@dataclass(frozen=True)
class _Address:
    game: int | str = 0
    seed: Annotated[int, Field(ge=0)] = 0


_ADDRESS, _TOLD, _HAND_END = TypeAdapter(_Address), TypeAdapter(Told), TypeAdapter(HandEnd)


def serve(agent: AgentName, requests: IO[bytes], answer: Callable[[bytes], object]) -> None:
    """Give `answer` a line for each request for a move, until `requests` ends.

    A request that makes no sense is answered with an error, and the next is served as usual.
    """
    host = _Host(find_player(agent))
    with host.player.closing(), contextlib.closing(host), torch_on_one_thread():
        while line := requests.readline(MAX_REQUEST + 1):
            if len(line) > MAX_REQUEST:
                raise InputError(f"A request is at most {MAX_REQUEST // 2**20} MB long.")
            if line.strip() and (reply := host.reply(line)):
                answer(json.dumps(reply).encode() + b"\n")


class _Host:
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
        if (version := request.get("protocol")) != protocol.VERSION:
            raise InputError(
                f"This server speaks protocol {protocol.VERSION}, not {brief(version)}."
            )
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
