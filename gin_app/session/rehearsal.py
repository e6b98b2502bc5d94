"""A game that nobody sees. Kernels compile or load at first use, and that should not be a move."""

from itertools import islice

from agents.players import Player
from agents.scripted.player import Scripted
from gin_app.coach.advisers import is_stateless
from gin_app.coach.hints import Coach, odds_of
from gin_app.coach.moments import moments
from gin_app.display.lessons import lessons
from gin_app.session.position import position_of
from gin_app.session.ways import ways_to
from gin_app.store.saves import Save
from gin_app.store.settings import Settings
from gin_env.records import Move
from gin_env.settling import settle

_SEED = 2  # Between two Sharps, its first hand ends in a knock and a layoff.
_MELDS, _DEFENDER = "5s 6s 7s / 8c 8d 8h / 2c 3c 4c", "8s 9s Ks Kc Qd Qh Jc Jd 2h 4h"


def rehearse(bot: Player, coach: Coach) -> None:
    """Play a one-hand game up to its final count, asking both agents about each position."""
    save = Save.start(Settings(target=1), _SEED, revealed=False)
    game = save.game
    sharp = Scripted("sharp").agent(0)
    searches = coach.prices_moves
    if searches:  # Its hints are slow, and a few cheap verdicts below load the same kernels.
        coach = Coach("champion")
    # A user's class is asked only about real games.
    coach = coach.for_another_game() if is_stateless(coach.player) else Coach("sharp")
    while (seat := game.mover) is not None:
        observation = game.observe(seat)
        position_of(save, "")
        ways_to(game.view(seat), coach.hint(game, seat).move)
        odds_of(bot, observation)
        game.play(Move.of(seat, sharp.act(observation), laying_off=game.laying_off))
    position_of(save, "")
    settle(f"{_MELDS.replace('/', '')} As", _DEFENDER, melds=_MELDS, layoffs=["8s set"])
    _ = game.next_dealer
    for moment in islice(moments(game.record), 8 * searches):
        moment.judge(budget=1)
    lessons(game.record.rules, single_hand=False)
