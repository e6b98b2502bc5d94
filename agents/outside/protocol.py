"""The lines that a program is sent. docs/protocol.md is their definition."""

import json
from typing import Any

import numpy as np

from agents.outside.hand_end import HandEnd
from gin_env.core.actions import describe
from gin_env.view import View

VERSION = 1


def line(kind: str, **fields: object) -> bytes:
    message = {"protocol": VERSION, "type": kind, **fields}
    return json.dumps(message, separators=(",", ":"), default=_plain).encode() + b"\n"


def legal_moves(view: View) -> dict[str, int]:
    """Each legal move in words, and its action."""
    return {describe(action): action for action in view.legal_actions}


def hand_end_fields(end: HandEnd) -> dict[str, Any]:
    return {name: value for name, value in vars(end).items() if name != "table"}


def game_end_fields(last: HandEnd | None) -> dict[str, Any]:
    if last is None or not last.game_over:
        return {"finished": False, "i_won": None, "scores": None, "totals": None}
    result = {"i_won": last.i_won_game, "scores": last.view.scores, "totals": last.totals}
    return {"finished": True, **result}


def _plain(value: object) -> object:
    """A dataclass or one of NumPy's numbers, as JSON has it."""
    if isinstance(value, np.generic):
        return value.item()
    fields = dict(vars(value))
    if isinstance(value, View):
        del fields["legal_actions"]
        for name in ("events", "earlier_hands"):
            fields[name] = [each._asdict() for each in fields[name]]
    return fields
