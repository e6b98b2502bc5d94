"""The arguments that the envs share, the deadwood reward among them, and `reset`'s options."""

import contextlib
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gin_env.common.errors import InputError, brief, one_of, whole_number
from gin_env.core.cards import count
from gin_env.core.earlier import EARLIER, remember_all
from gin_env.core.engine import FINISHED, Game
from gin_env.core.melds import deadwood, deadwood_after_throw
from gin_env.core.notation import parse_sequence
from gin_env.core.rules import MAX_HANDS, Rules, most_points
from gin_env.jit import kernel


def is_single_hand(episode: str) -> bool:
    return one_of("episode", episode, ("game", "hand")) == "hand"


def pays_points(reward: str) -> bool:
    return one_of("reward", reward, ("win", "points")) == "points"


def manual_layoffs(layoffs: str | Sequence[str]) -> list[bool]:
    """By seat, whether it lays off card by card."""
    modes = [layoffs] * 2 if isinstance(layoffs, str) else layoffs
    if not isinstance(modes, Sequence) or len(modes) != 2:
        raise InputError(
            f"layoffs must be 'auto', 'manual' or one for each seat, not {brief(layoffs)}."
        )
    return [one_of("layoffs", mode, ("auto", "manual")) == "manual" for mode in modes]


def as_weight(name: str, value: object, most: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from 0 to `most`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            weight = float(value)
            if math.isfinite(weight) and 0 <= weight <= most:
                return weight
    bounds = "of at least 0" if most == math.inf else f"from 0 to {most:g}"
    raise InputError(f"{name} must be a number {bounds}, such as 0.01, not {brief(value)}.")


@kernel
def potential(game: Game, seat: int) -> int:
    """Minus the seat's deadwood, for potential-based shaping (Ng, Harada and Russell 1999).

    A step earns the rise in this potential, which is zero once the episode has ended. The extra
    rewards therefore add up to a sum that the deal alone decides, and the best policy stays the
    same. Eleven cards count as their best ten, so that drawing a card costs nothing.
    """
    if game.status == FINISHED:
        return 0
    hand = game.hands[seat]
    return -(deadwood_after_throw(hand) if count(hand) == 11 else deadwood(hand))


def arranged_fields(options: Mapping[str, Any] | None, rules: Rules) -> dict[str, Any]:
    """The fields of a game that `reset`'s options set.

    Unknown options are ignored, as PettingZoo's API requires.
    """
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict, not {brief(options)}.")
    fields: dict[str, Any] = {}
    if options.get("deck") is not None:
        fields["deck"] = parse_sequence(options["deck"])
        if len(fields["deck"]) != 52:
            raise InputError(f"deck must have all 52 cards, not {len(fields['deck'])}.")
    if options.get("dealer") is not None:
        fields["dealer"] = whole_number("dealer", options["dealer"], 0, 1)
    for name, most in (("scores", rules.target - 1), ("hands_won", MAX_HANDS)):
        if (pair := options.get(name)) is not None:
            if np.array(pair, object).shape != (2,):
                raise InputError(
                    f"{name} must be two numbers, one for each seat, not {brief(pair)}."
                )
            fields[name] = [whole_number(f"Each of {name}", each, 0, most) for each in pair]
    if (hands := options.get("earlier_hands")) is not None:
        fields["earlier"] = np.zeros((2, EARLIER), np.uint16)
        remember_all(fields["earlier"], hands, most_points(rules))
    return fields
