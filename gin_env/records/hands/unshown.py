"""A knock whose cards the record does not all give: what they can count, and how they are told."""

import itertools
import math
from collections.abc import Collection
from dataclasses import replace

from gin_env.core.cards import VALUES, Cards, count, points_of, ranks_held
from gin_env.core.engine import Game
from gin_env.core.melds import deadwood, fitting, runs_in
from gin_env.core.notation import each, names
from gin_env.core.scoring import OUTCOMES, UNDERCUT, score_knock, stakes
from gin_env.records.model import UNKNOWN, UPCARD_PLACE, Score
from gin_env.results import ShownHand

_MOST_TRIED = 5000  # Ways to fill a hand. With more, only the bounds are worked out.


def deadwoods(known: Cards, maybe: Cards, missing: int, *, loose: bool = False) -> set[int]:
    """What `known` can count with `missing` more from `maybe`. If `loose`, none of them meld."""
    spare = each(maybe)
    if math.comb(len(spare), missing) <= _MOST_TRIED:
        counted = points_of if loose else deadwood
        fillings = itertools.combinations([1 << card for card in spare], missing)
        return {counted(known + sum(filling)) for filling in fillings}
    values = sorted(int(VALUES[card]) for card in spare)
    if loose:
        least, most = points_of(known) + sum(values[:missing]), points_of(known)
    else:
        least, most = points_of(known & ~_meldable(known | maybe)), deadwood(known)
    return set(range(least, most + sum(values[-missing:]) + 1))


def _meldable(cards: Cards) -> Cards:
    return runs_in(cards) | cards & ranks_held(cards, 3)


def may_fit(cards: Cards, onto: str | None) -> Cards:
    """The cards that could be laid off on some meld made from `cards`."""
    on_runs, on_sets = fitting(runs_in(cards), 0), fitting(0, cards)
    return on_runs * (onto != "set") | on_sets * (onto != "run")


def counts_for(
    game: Game, score: Score, knocker: Collection[int], defender: Collection[int]
) -> list[tuple[int, int]]:
    """Those pairs of the knocker's and the defender's deadwood that lead to `score`."""
    cards = count(game.hands[game.knocker])
    times = stakes(game.rules, game.deck[UPCARD_PLACE])

    def scored(pair: tuple[int, int]) -> Score:
        outcome, points = score_knock(game.rules, cards, *pair)
        return Score(OUTCOMES[outcome], game.knocker ^ (outcome == UNDERCUT), times * points)

    return [pair for pair in itertools.product(knocker, defender) if scored(pair) == score]


def face_down(hand: ShownHand, known: Cards, laid: Cards, points: int) -> ShownHand:
    """`hand` without its stand-ins. `laid` is the cards of the melds that the record gives."""
    unknown = (UNKNOWN,) * (len(hand.cards) - len(hand.layoffs) - count(known))
    return replace(
        hand,
        cards=(*names(known), *hand.layoffs, *unknown),
        melds=hand.melds if laid else (),
        loose=(*names(known & ~laid), *unknown),
        deadwood=points,
    )
