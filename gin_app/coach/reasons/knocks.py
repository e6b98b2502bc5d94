"""Knocking against playing on, or against another knock."""

import math
from collections.abc import Iterator

from gin_app.coach.reasons import throws
from gin_app.coach.reasons.facts import Idea, Pair, all_of, any_of, dead, only
from gin_app.text.choices import stakes_of, turns_left
from gin_app.text.words import counted
from gin_env.core.cards import DECK, count
from gin_env.core.melds import arrange, can_lay_off, deadwood_after_throw
from gin_env.core.notation import each
from gin_env.results import count_game
from gin_env.view import View

EARLY = 5  # Their turns, up to which a knock tends to catch them with a heavy hand.
FEW_GIN_CARDS = 3
WITHIN_REACH = 10  # Points from the target, at which a knock is all about the game.
RISKY = 0.08  # The chance of an undercut from which it is worth a warning.


def ideas(pair: Pair) -> Iterator[Idea]:
    move, rival = pair.move, pair.rival
    if move.is_gin or move.kind == "big_gin":
        yield from _gin(pair)
    elif move.kind == "discard":
        yield from _playing_on(pair)
    elif rival.kind == "discard":
        yield from _knocking(pair)
    elif rival.kind == "knock":
        yield from throws.deadwood(pair)
        yield from _layoffs(pair)


def wins_the_game(view: View, side: int, points: int) -> bool:
    """Whether the mover (0) or the other player (1) would, by winning this hand for `points`."""
    scores, hands_won = list(view.scores), list(view.hands_won)
    scores[side] += points * stakes_of(view)
    hands_won[side] += 1
    reached = not view.single_hand and scores[side] >= view.rules.target
    return reached and count_game(view.rules, scores, hands_won).winner == side


def _at(view: View) -> str:
    return f"At {view.scores[0]}-{view.scores[1]}"


def _gin(pair: Pair) -> Iterator[Idea]:
    view, big = pair.view, pair.move.kind == "big_gin"
    bonus = view.rules.big_gin_bonus if big else view.rules.gin_bonus
    if pair.rival.kind == "big_gin" or (pair.rival.is_gin and bonus <= view.rules.gin_bonus):
        return
    what = "All eleven cards meld: big gin" if big else f"Throwing the {pair.move.card} is gin: it"
    text = f"{what} scores {bonus * stakes_of(view)} plus $their deadwood, and cannot be undercut."
    yield Idea(
        50, "gin", text + f" {_at(view)}, that wins the game." * wins_the_game(view, 0, bonus)
    )


def _knocking(pair: Pair) -> Iterator[Idea]:
    view, left = pair.view, pair.move.leaves or 0
    knock = f"Knocking with {left} deadwood"
    if not turns_left(view):
        yield Idea(
            40, "stock", f"This is the last turn: {knock.lower()} can score, but a throw cannot."
        )
        return
    yield from (idea for idea in throws.deadwood(pair) if idea.topic == "meld")
    margin = math.ceil((view.rules.target - view.scores[0]) / stakes_of(view))
    if (margin <= WITHIN_REACH or pair.score_decides) and wins_the_game(view, 0, margin):
        enough = f"$their deadwood after layoffs is {left + margin} or more"
        yield Idea(
            12 if margin <= 30 else 0.5,
            "score",
            f"{_at(view)}, this knock wins the game if {enough}.",
        )
    if not pair.draws_again:
        stock = f"With {counted(view.stock, 'card')} in the stock"
        yield Idea(8, "stock", f"{stock}, this may be $your last chance to knock.")
    else:
        kept = pair.kept(pair.rival)
        if count(live := pair.leaving(kept, 0)) <= FEW_GIN_CARDS:
            gone = sum(1 << c for c in each(pair.pile) if not deadwood_after_throw(kept | 1 << c))
            gin = (
                f"after throwing the {pair.rival.card}, {only(live)} would give $you gin next turn"
            )
            few = dead(gone) if count(gone) <= FEW_GIN_CARDS else ""
            yield Idea(5 - count(live), "knock", f"{knock} beats waiting: {gin}{few}.")
    turns = _their_turns(view)
    if turns <= EARLY:
        so_soon = f"only {counted(turns, 'turn')}" if turns else "no turn at all"
        text = f"{knock} this early should catch $them with plenty, after {so_soon}."
        yield Idea(6 - 0.7 * turns, "knock", text)
    else:
        text = f"{knock} ends the hand now, while waiting lets $them improve or knock first."
        yield Idea(1, "knock", text)


def _playing_on(pair: Pair) -> Iterator[Idea]:
    view, left = pair.view, pair.rival.leaves or 0
    if not left:  # Nothing in view speaks against gin.
        return
    if (risk := pair.trials[1].undercut if pair.trials else RISKY) >= RISKY:
        turns = _their_turns(view)
        since = f"after {turns} turns, " * (turns > EARLY)
        text = f"Knocking with {left} deadwood risks an undercut: {since}$they may well have {left}"
        text += " or less."
        if fatal := wins_the_game(view, 1, view.rules.undercut_bonus):
            text += f" {_at(view)}, that would lose the game."
        yield Idea(risk * (60 if fatal else 25), "undercut", text)
    yield from (idea for idea in throws.deadwood(pair) if idea.topic == "meld")
    if not pair.draws_again:
        return
    kept, bonus = pair.kept(pair.move), view.rules.gin_bonus
    if live := pair.leaving(kept, 0):
        stock = f"{view.stock} cards in the stock"
        text = f"Gin is worth waiting for: {any_of(live)} would make it, with {stock}."
        decides = wins_the_game(view, 0, bonus) and not wins_the_game(view, 0, WITHIN_REACH)
        yield Idea(1.5 * count(live), "gin", text + f" {_at(view)}, gin wins the game." * decides)
    elif lower := pair.leaving(kept, left - 1):
        text = f"The hand can still improve: {any_of(lower)} would cut its deadwood below {left}."
        yield Idea(min(0.25 * count(lower), 1.9), "improve", text)
    if (low := pair.move.leaves or 0) <= view.knock_limit and view.rules.undercut_bonus:
        text = f"Holding on with {low} deadwood could undercut $their knock"
        bonus = view.rules.undercut_bonus * stakes_of(view)
        yield Idea(2 - 0.2 * low, "ambush", f"{text}, for a bonus of {bonus}.")


def _layoffs(pair: Pair) -> Iterator[Idea]:
    live = DECK & ~(pair.hand | pair.pile)
    few, many = (can_lay_off(live, *arrange(pair.kept(m))) for m in (pair.move, pair.rival))
    if count(few) < count(many):
        extra = many & ~few
        cards = all_of(extra) if count(extra) <= FEW_GIN_CARDS else f"{count(extra)} more cards"
        text = f"Knocking with the {pair.rival.card} would let $them lay off {cards}"
        yield Idea(0.3, "layoff", f"{text}, and knocking with the {pair.move.card} would not.")


def _their_turns(view: View) -> int:
    return sum(event[:2] == (False, "discard") for event in view.events)
