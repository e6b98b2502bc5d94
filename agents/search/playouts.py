# ruff: noqa
from agents.search.rollouts import ROLLOUT_NETWORK as UNDERSTUDY  # MOVED
from agents.search.rollouts import BothSeats as BothSeats  # MOVED
from agents.search.rollouts import Simulator as Playouts  # MOVED
from agents.search.rollouts import RolloutPolicy as Understudy  # MOVED
from agents.search.rollouts import is_obvious_draw as is_a_plain_draw  # MOVED
from agents.search.rollouts import replay as replay  # MOVED


def copies(records, rows):  # type: ignore  # MOVED: use records.take(rows)
    return records.take(rows)
