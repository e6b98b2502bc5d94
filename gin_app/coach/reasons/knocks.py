"""Ideas about ending a hand: gin, when to knock and with which card, and layoffs."""

import math
from collections.abc import Iterator

from gin_app.coach.reasons import throws
from gin_app.coach.reasons.facts import (
    Habit,
    Idea,
    Pair,
    any_of,
    as_dead,
    doing,
    meld_with,
    only,
    value,
)
from gin_app.text.choices import least_after, stakes_of, turns_left
from gin_app.text.words import counted
from gin_env.core.cards import count
from gin_env.core.melds import deadwood_after_throw
from gin_env.core.notation import each
from gin_env.core.results import count_game
from gin_env.envs.view import View

EARLY_TURNS = 5  # Until the opponent has had more turns, a knock tends to catch a heavy hand.
FEW_CARDS = 3
WITHIN_REACH = 10  # So few points from the target, a knock is all about winning the game.
RISKY = 0.08  # From this chance on, an undercut is worth a warning.


def habit(pair: Pair) -> Habit:
    """The habit of playing the rival, where either move ends the hand or is a layoff."""
    if pair.view.phase == "layoff":
        return Habit.LAYS_OFF_BADLY
    if pair.move.is_gin or pair.move.kind == "big_gin":
        return Habit.PASSES_GIN
    if pair.move.kind == "discard":
        return Habit.KNOCKS_EARLY
    return Habit.KNOCKS_LATE if pair.rival.kind == "discard" else Habit.KNOCKS_BADLY


def ideas(pair: Pair) -> Iterator[Idea]:
    at_stake = habit(pair)
    found = {
        Habit.LAYS_OFF_BADLY: _for_a_layoff,
        Habit.PASSES_GIN: _for_gin,
        Habit.KNOCKS_EARLY: _for_playing_on,
        Habit.KNOCKS_LATE: _for_knocking,
        Habit.KNOCKS_BADLY: throws.less_deadwood,
    }[at_stake](pair)
    return (idea._replace(habit=at_stake) for idea in found)


def _for_gin(pair: Pair) -> Iterator[Idea]:
    view, big = pair.view, pair.move.kind == "big_gin"
    bonus = view.rules.big_gin_bonus if big else view.rules.gin_bonus
    if pair.rival.kind == "big_gin" or (pair.rival.is_gin and bonus <= view.rules.gin_bonus):
        return
    what = "All eleven cards meld: big gin" if big else f"Throwing the {pair.move.card} is gin: it"
    text = f"{what} scores {bonus * stakes_of(view)} plus $their deadwood, and cannot be undercut."
    if _wins_the_game(view, 0, bonus):
        text += f" {_at_this_score(view)}, that wins the game."
    yield Idea(text, weight=50, figure="gin")


def _for_knocking(pair: Pair) -> Iterator[Idea]:
    view, left = pair.view, pair.move.leaves or 0
    knock = f"Knocking with {left} deadwood"
    if not turns_left(view):
        text = f"This is the last turn: {knock.lower()} can score, but a throw cannot."
        yield Idea(text, weight=40)
        return
    yield from _keeping_a_meld(pair)
    margin = math.ceil((view.rules.target - view.scores[0]) / stakes_of(view))
    if (margin <= WITHIN_REACH or pair.score_decides) and _wins_the_game(view, 0, margin):
        enough = f"$their deadwood after layoffs is {left + margin} or more"
        text = f"{_at_this_score(view)}, this knock wins the game if {enough}."
        yield Idea(text, weight=12 if margin <= 30 else 0.5)

    kept = pair.kept(pair.rival)
    if not pair.draws_again:
        stock = f"With {counted(view.stock, 'card')} in the stock"
        yield Idea(f"{stock}, this may be $your last chance to knock.", weight=8)
    elif count(live := pair.leaving(kept, 0)) <= FEW_CARDS:
        gone = sum(1 << c for c in each(pair.pile) if not deadwood_after_throw(kept | 1 << c))
        yield Idea(
            f"There is little to wait for: after throwing the {pair.rival.card}, {only(live)} "
            f"would give $you gin next turn{as_dead(gone) if count(gone) <= FEW_CARDS else ''}.",
            weight=5 - count(live),
        )

    if (turns := _their_turns(view)) <= EARLY_TURNS:
        so_soon = f"only {counted(turns, 'turn')}" if turns else "no turn at all"
        text = f"{knock} this early should catch $them with plenty, after {so_soon}."
        yield Idea(text, weight=6 - 0.7 * turns)
    else:
        text = f"{knock} ends the hand now, while waiting lets $them improve or knock first."
        yield Idea(text, weight=1)


def _for_playing_on(pair: Pair) -> Iterator[Idea]:
    view, left = pair.view, pair.rival.leaves or 0
    if not left:  # Nothing in view speaks against gin.
        return
    if (risk := pair.trials[1].undercut if pair.trials else RISKY) >= RISKY:
        turns = _their_turns(view)
        since = f"after {turns} turns, " if turns > EARLY_TURNS else ""
        text = f"Knocking with {left} deadwood risks an undercut: {since}$they may well have {left}"
        text += " or less."
        if fatal := _wins_the_game(view, 1, view.rules.undercut_bonus):
            text += f" {_at_this_score(view)}, that would lose the game."
        yield Idea(text, weight=risk * (60 if fatal else 25), figure="undercut")
    yield from _keeping_a_meld(pair)
    if not pair.draws_again:
        return

    kept = pair.kept(pair.move)
    if live := pair.leaving(kept, 0):
        stock = f"{view.stock} cards in the stock"
        text = f"Gin is worth waiting for: {any_of(live)} would make it, with {stock}."
        gin_wins = _wins_the_game(view, 0, view.rules.gin_bonus)
        if gin_wins and not _wins_the_game(view, 0, WITHIN_REACH):
            text += f" {_at_this_score(view)}, gin wins the game."
        yield Idea(text, weight=1.5 * count(live), figure="gin")
    elif lower := pair.leaving(kept, left - 1):
        text = f"The hand can still improve: {any_of(lower)} would cut its deadwood below {left}."
        yield Idea(text, weight=min(0.25 * count(lower), 1.9))
    if (low := pair.move.leaves or 0) <= view.knock_limit and view.rules.undercut_bonus:
        text = f"Holding on with {low} deadwood could undercut $their knock"
        bonus = view.rules.undercut_bonus * stakes_of(view)
        yield Idea(f"{text}, for a bonus of {bonus}.", weight=2 - 0.2 * low)


def _for_a_layoff(pair: Pair) -> Iterator[Idea]:
    view, move, rival = pair.view, pair.move, pair.rival
    least, worse = least_after(view, move), least_after(view, rival)
    if least == worse and move.kind == "done":
        yield Idea("No layoff would lower $your deadwood.", weight=1)
    if least >= worse:
        return
    if meld := meld_with(rival.card, pair.hand):
        text = (
            f"Laying off the {rival.card} takes it from $your own meld {' '.join(meld)}, and "
            f"leaves {worse} deadwood instead of {least}."
        )
    else:
        text = (
            f"{doing(move, capital=True)} gets $your deadwood down to {least} in the end, while "
            f"{doing(rival)} leaves {worse}."
        )
    if least <= sum(map(value, view.knock_loose)) < worse:
        text += f" With {least}, the knock is undercut."
    yield Idea(text, weight=worse - least)


def _keeping_a_meld(pair: Pair) -> Iterator[Idea]:
    return (idea for idea in throws.less_deadwood(pair) if idea.habit == Habit.BREAKS_MELDS)


def _wins_the_game(view: View, side: int, points: int) -> bool:
    """Whether the mover (0) or the other player (1) would, by winning this hand for `points`."""
    scores, hands_won = list(view.scores), list(view.hands_won)
    scores[side] += points * stakes_of(view)
    hands_won[side] += 1
    reached = not view.single_hand and scores[side] >= view.rules.target
    return reached and count_game(view.rules, scores, hands_won).winner == side


def _at_this_score(view: View) -> str:
    return f"At {view.scores[0]}-{view.scores[1]}"


def _their_turns(view: View) -> int:
    return sum(event[:2] == (False, "discard") for event in view.events)
