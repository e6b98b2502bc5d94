"""A game that nobody sees. Kernels compile or load at first use, and that should not be a move."""

from numba.core import event

from agents.arena.evaluation import evaluate
from agents.players import Player
from agents.scripted.levels import Scripted
from gin_app.coach.hints import hint
from gin_app.coach.judges import Adviser, Judge, is_stateless, odds_of
from gin_app.coach.search import Search
from gin_app.coach.situations import Situation
from gin_app.session.questions import ways_to
from gin_app.store.position import position_of
from gin_app.store.saves import Save
from gin_app.store.settings import Settings
from gin_app.text.lessons import lessons
from gin_env.core.results import settle
from gin_env.jit.meanwhile import Meanwhile
from gin_env.records import Move

_SEED = 2  # Between two Sharps, its first hand ends in a knock and a layoff.
_MELDS, _DEFENDER = "5s 6s 7s / 8c 8d 8h / 2c 3c 4c", "8s 9s Ks Kc Qd Qh Jc Jd 2h 4h"


def rehearse(bot: Player, judge: Judge) -> None:
    """Play a one-hand game up to its final count, asking both agents about each position.

    The coach is not asked. It takes longer than all the rest, and gets ready behind the table.
    """
    save = Save.start(Settings(target=1), _SEED, revealed=False)
    game = save.game
    sharp = Scripted("sharp").agent(0)
    adviser = judge.for_another_game() if isinstance(judge, Adviser) else None
    if not (adviser and is_stateless(adviser.player())):  # A user's class sees only real games.
        adviser = Adviser.named("sharp")
    while (seat := game.mover) is not None:
        observation = game.observe(seat)
        position_of(save, "")
        ways_to(game.view(seat), hint(adviser, Situation.of(game, seat)).move)
        odds_of(bot, observation)
        game.play(Move.of(seat, sharp.act(observation), laying_off=game.laying_off))
    position_of(save, "")
    rehearse_an_ending()
    _ = game.next_dealer
    lessons(game.record.rules, single_hand=False)


def rehearse_an_ending() -> None:
    settle(f"{_MELDS.replace('/', '')} As", _DEFENDER, melds=_MELDS, layoffs=["8s set"])


def share_the_compiling() -> None:
    """A first table starts with what a seat sees, so a second core can start with the rules."""
    program = f"from {__name__} import rehearse_an_ending; rehearse_an_ending()"
    event.register("numba:compile", Meanwhile("gin_env", program))


def fill_the_cache() -> None:
    """Compile what a first game, review or match would wait for. `make setup` runs this."""
    rehearse(Scripted("sharp"), judge := Search())
    judge.load()
    evaluate("champion", "level-4", games=2)
