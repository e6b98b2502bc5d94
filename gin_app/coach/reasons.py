"""Why a move is the best one, as a teacher would say it.

A judge says which move is best. The reason is the heaviest of the `ideas` that speak for that move
against a rival or, where none does, a figure from search's trials.
"""

import math
from collections.abc import Sequence

from gin_app.coach.facts import Pair, Seen, doing, meld_with, rank
from gin_app.coach.ideas import Idea, ideas, merits_of_throw, regrouping
from gin_app.coach.prices import Verdict, in_unit
from gin_app.text.choices import Choice, choice, choices, turns_left, with_upcard
from gin_app.text.names import YOU, spoken
from gin_env.envs.view import View

LONGEST = 190  # No figure is added to a reason that would take it past so many characters.
RUNNER_UP = 0.003  # A hint mentions a move other than its rival only if the price is below this.
LEAST_GAP = 0.03  # Two shares of search's trials must differ by this much to be worth a sentence.
_TRIALS = {  # For each field of `Trials`: what happened, and whether more of it is better.
    "won": ("$you won the hand", True),
    "gin": ("$you went gin", True),
    "undercut": ("$they won by an undercut", False),
    "taken": ("$they took", False),
}


def reason(
    view: View, verdict: Verdict, played: int | None = None, names: Sequence[str] = (YOU, "")
) -> str:
    """Why the verdict's best move is better than the one `played`.

    For a hint, nothing has been played, and the rival is the move that a casual player would make.
    `names` are the mover's and the other player's.
    """
    return spoken(" ".join(idea.text for idea in _argument(view, verdict, played)), *names)


def _argument(view: View, verdict: Verdict, played: int | None) -> list[Idea]:
    """The parts of a reason, in order."""
    assert verdict.best is not None
    best = choice(view, verdict.best)
    rivals = _rivals_of_a_hint(view, verdict, best) if played is None else [choice(view, played)]
    if not turns_left(view) and all(each.kind == "discard" for each in (best, *rivals)):
        return [Idea("This is the last turn, so the hand ends either way, and nobody scores.")]

    pairs = [Pair(view, best, rival, verdict) for rival in rivals]
    pair = next((each for each in pairs if ideas(each)), pairs[0] if pairs else None)
    close = _about_as_good(view, verdict, best, rivals, any_move=played is None)
    if pair and (found := ideas(pair)):
        said = found[:1]
        figure = None if played is None or close else _figure(pair, found[0].figure)
        if figure and len(found[0].text) + len(figure.text) <= LONGEST:
            said.append(figure)
    elif pair and pair.rival != close and (figure := _any_figure(pair)):
        said = [figure]
    else:
        said, pair = [_merits(view, best)], None

    if best.leaves and (regrouped := regrouping(Seen(view), best)):
        said = [regrouped, said[0].first_sentence()]
    if close and pair and close == pair.rival:
        said.append(Idea(f"Even so, {doing(close)} is about as good."))
    elif close and close.kind == best.kind == "discard":
        said.append(Idea(f"The {close.card} is about as good."))
    elif close:
        said.append(Idea(f"{doing(close, capital=True)} is about as good."))
    return said


def casual_move(view: View) -> Choice:
    """Take the upcard if it melds, knock at once, and otherwise throw the highest loose card."""
    legal = choices(view)
    if view.phase == "layoff":
        return min(legal, key=lambda move: move.kind == "done")
    if view.phase != "discard":
        melds = bool(meld_with(view.upcard, with_upcard(view)))
        return min(legal, key=lambda move: (move.kind == "take") != melds)
    if endings := [move for move in legal if move.kind != "discard"]:
        return min(endings, key=lambda move: -1 if move.kind == "big_gin" else move.leaves or 0)
    return max(legal, key=lambda move: (move.card in view.loose, rank(move.card)))


def _rivals_of_a_hint(view: View, verdict: Verdict, best: Choice) -> list[Choice]:
    """The moves to explain `best` against. The first against which an idea speaks is used.

    After the casual move comes the plainest alternative of another kind, such as waiting instead of
    knocking. A throw has none, so the casual throw is explained by its own merits.
    """
    casual = casual_move(view)
    rivals = [] if _alike(casual, best) else [casual]
    if view.phase == "layoff":  # The order of two layoffs seldom matters.
        rivals = []
    if best.kind != "discard":
        ranked = [choice(view, each.action) for each in verdict.options]
        ranked = ranked or sorted(choices(view), key=lambda move: move.leaves or 0)
        ranked.sort(key=lambda move: move.card != best.card)  # To wait is to throw the same card.
        others = [move for move in ranked if move.kind != best.kind]
        rivals += [move for move in others if move.kind not in ("knock", "big_gin")][:1]
    return rivals


def _alike(one: Choice, other: Choice) -> bool:
    return one == other or (one.is_gin and other.is_gin)


def _about_as_good(
    view: View, verdict: Verdict, best: Choice, rivals: Sequence[Choice], *, any_move: bool
) -> Choice | None:
    """A rival that search cannot tell from the best move or, with `any_move`, the runner-up."""
    if not verdict.options:
        return None
    most = in_unit(RUNNER_UP, view.single_hand) if any_move else 0
    others = [choice(view, each.action) for each in verdict.options if each.price < most]
    for move in (*rivals, *others):
        if not _alike(move, best) and verdict.option(move.action).is_close(view.single_hand):
            return move
    return None


def _merits(view: View, move: Choice) -> Idea:
    """What can be said for a move without comparing it with another."""
    if move.kind == "discard":
        return merits_of_throw(Seen(view), move)
    forced = len(view.legal_actions) == 1
    if forced and move.kind == "draw":
        return Idea("Both players passed the upcard, so the stock is the only choice.")
    if forced and move.kind == "done":
        return Idea("None of $your cards fits $their melds.")
    texts = {
        "draw": "Drawing keeps $your new card hidden.",
        "pass": "Passing shows nothing of $your hand.",
        "take": f"The {view.upcard} is a sure card, and the stock a gamble.",
        "knock": f"{doing(move, capital=True)} leaves {move.leaves} deadwood.",
        "big_gin": "All eleven cards meld.",
        "layoff": f"The {move.card} fits $their melds.",
        "done": f"Stopping leaves {view.deadwood} deadwood.",
    }
    return Idea(texts[move.kind])


# Figures from the games that search played out. Like ideas, they speak only for the better move.


def _any_figure(pair: Pair) -> Idea | None:
    """Whatever tells the two moves apart, for when no idea does."""
    if not pair.verdict.options:
        return None
    if found := next(filter(None, (_figure(pair, name) for name in _TRIALS)), None):
        return found
    move, rival = doing(pair.move), doing(pair.rival)
    best, other = (pair.verdict.option(each.action) for each in (pair.move, pair.rival))
    if (points := best.points - other.points) >= 0.05:
        return Idea(f"In the coach's trials, {move} did {points:.1f} points better than {rival}.")
    more, less = f"{best.win_chance:.1%}", f"{other.win_chance:.1%}"
    if pair.view.single_hand or more == less:
        return None
    often = f"{more} of the time after {move}, and {less} after {rival}"
    return Idea(f"In the coach's trials, $you won the game {often}.")


def _figure(pair: Pair, name: str) -> Idea | None:
    """One field of the two moves' `Trials`, if it is surely in the better move's favour."""
    if pair.move.is_gin or not pair.trials:
        return None
    ours, theirs = (getattr(each, name) for each in pair.trials)
    if ours is None or theirs is None:
        return None
    what, more_is_better = _TRIALS[name]
    pooled = (ours + theirs) / 2
    variance = max(pooled * (1 - pooled), 0) * sum(1 / each.worlds for each in pair.trials)
    gap = ours - theirs if more_is_better else theirs - ours
    if gap <= max(2 * math.sqrt(variance), LEAST_GAP):
        return None
    if name == "taken":
        often = f"the {pair.rival.card} in {theirs:.0%} of hands, and the {pair.move.card} in "
        often += f"{ours:.0%}"
    else:
        often = f"{ours:.0%} of the time after {doing(pair.move)}, and {theirs:.0%} after "
        often += doing(pair.rival)
    return Idea(f"In the coach's trials, {what} {often}.")
