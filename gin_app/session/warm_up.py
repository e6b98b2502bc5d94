"""Loading the kernels before a table opens, since each would delay the first move to use it."""

import numpy as np

from agents.scripted.levels import Scripted
from gin_app.coach.hints import Adviser, hint, is_stateless, odds_of
from gin_app.coach.situations import Situation
from gin_app.session.position import position_of
from gin_app.session.saves import Save
from gin_app.session.session import Session
from gin_app.session.settings import Settings
from gin_app.text.prompts import ways_to
from gin_app.text.rulebook import lessons
from gin_env.core.results import settle
from gin_env.core.sight import SIGHT
from gin_env.envs.observation import OBSERVATION_SIZE, decode_all
from gin_env.jit.ahead import compile_ahead
from gin_env.records import Move
from gin_env.records.game import RecordedGame

# Between two Sharps, one seed's first hand ends in a knock and a layoff, and the other's in gin.
_SEEDS = 2, 23
_MELDS, _DEFENDER = "5s 6s 7s / 8c 8d 8h / 2c 3c 4c", "8s 9s Ks Kc Qd Qh Jc Jd 2h 4h"


def warm_up(session: Session) -> None:
    """Play two games of one hand, and ask the bot and the adviser about each position.

    The coach is not asked. It takes longer than all the rest, and gets ready in the background.
    """
    compile_ahead(_compile_a_bot)
    settle(f"{_MELDS.replace('/', '')} As", _DEFENDER, melds=_MELDS, layoffs=["8s set"])
    for seed in _SEEDS:
        _play_a_game(session, seed)
    session.last_game()


def _compile_a_bot() -> None:
    """With no tables, this calls a bot's kernels and needs none of the game's."""
    tables = np.arange(0)
    Scripted("sharp").choose(np.zeros(0, SIGHT), tables, tables)
    decode_all(np.zeros((0, OBSERVATION_SIZE), np.int16))


def _play_a_game(session: Session, seed: int) -> None:
    save = Save.start(Settings(target=1), seed, revealed=False)
    game, judge = save.game, session.tutor.judge
    sharp = Scripted("sharp").agent(0)
    adviser = judge.for_another_game() if isinstance(judge, Adviser) else None
    if not (adviser and is_stateless(adviser.player())):  # A user's class sees only real games.
        adviser = Adviser("sharp")
    while (seat := game.mover) is not None:
        observation = game.observe(seat)
        position_of(save, "")
        ways_to(game.view(seat), hint(adviser, Situation.of(game, seat)).move)
        odds_of(session.bot.player, observation)
        game.play(Move.of(seat, sharp.act(observation), laying_off=game.laying_off))
    position_of(save, "")
    _ = RecordedGame(save.record).next_dealer  # As when a save is read.
    lessons(game.record.rules, single_hand=False)
