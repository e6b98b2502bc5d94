"""The arguments and reset options that the environments share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gin_env.common.errors import InputError, brief, one_of, whole_number
from gin_env.core.earlier import EARLIER, remember_all
from gin_env.core.notation import parse_sequence
from gin_env.core.rules import MAX_HANDS, Rules, most_points


def manual_layoffs(layoffs: str | Sequence[str]) -> list[bool]:
    """By seat, whether it lays off card by card."""
    modes = [layoffs] * 2 if isinstance(layoffs, str) else layoffs
    if not isinstance(modes, Sequence) or len(modes) != 2:
        raise InputError(
            f"layoffs must be 'auto', 'manual' or one for each seat, not {brief(layoffs)}."
        )
    return [one_of("layoffs", mode, ("auto", "manual")) == "manual" for mode in modes]


def arranged_fields(options: Mapping[str, Any] | None, rules: Rules) -> dict[str, Any]:
    """The fields of a game that `reset`'s options set. PettingZoo has unknown ones ignored."""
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
