# ruff: noqa
from agents.search.payoffs import Payoffs as Worth  # MOVED
from agents.search.rollouts import roll_out as roll_out  # MOVED
from agents.search.rollouts import position_values


def win_chances(games, tables, player, knockers=None):  # type: ignore  # MOVED: use position_values
    return position_values(games[tables], player, None if knockers is None else knockers[tables])
