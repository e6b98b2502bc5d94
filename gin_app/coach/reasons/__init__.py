"""Why one move is better than another, as a teacher would say it.

The judge says which is better. Each idea in `throws`, `knocks`, `draws` and `layoffs` then looks at
the cards in view, and speaks only if what it finds is in that move's favour. The weightiest leads.
A sentence has `$you` for the mover and `$they` for the other player: see `display.names.spoken`.
"""

from collections.abc import Sequence

from gin_app.coach.prices import Verdict, kind_of
from gin_app.coach.reasons import draws, knocks, layoffs, throws
from gin_app.coach.reasons.facts import Idea, Pair, doing, outs_of
from gin_app.coach.reasons.figures import figure
from gin_app.text.choices import Choice, choice, choices
from gin_app.text.names import YOU, spoken
from gin_env.view import View

SECOND = 0.6  # Of the first idea's weight, for another to be worth saying too.
ROOM = 190  # Characters. A longer reason is not read.


def reason(
    view: View, verdict: Verdict, played: int | None = None, names: Sequence[str] = (YOU, "")
) -> str:
    """For the verdict's best move: against the one `played`, or else against its nearest rival.

    `names` are the mover's and the other player's.
    """
    return spoken(" ".join(idea.text for idea in argument(view, verdict, played)), *names)


def argument(view: View, verdict: Verdict, played: int | None = None) -> list[Idea]:
    assert verdict.best is not None
    best = choice(view, verdict.best)
    if not (rivals := _rivals(view, verdict, best) if played is None else [choice(view, played)]):
        return [_plain(view, best)]
    pair = Pair(view, best, rivals[0], verdict)
    if verdict.options and not verdict.option(pair.rival.action).trails(view.single_hand):
        return _tie(pair)
    said = _clear(pair)
    if verdict.options and not verdict.option(rivals[-1].action).trails(view.single_hand):
        said[1:] = [Idea(0, "tie", f"{doing(rivals[-1], capital=True)} is about as good.")]
    return said


def _rivals(view: View, verdict: Verdict, best: Choice) -> list[Choice]:
    """The one to explain the move by, and the runner-up. Whether to knock is the first question."""
    ranked = [choice(view, each.action) for each in verdict.options] or sorted(
        choices(view), key=lambda each: (each.kind != "done", each.leaves or 0)
    )
    others = [each for each in ranked if each != best and not (each.is_gin and best.is_gin)]
    if kind_of(view) == "knock" and view.phase == "discard":
        across = [each for each in others if (each.kind == "discard") != (best.kind == "discard")]
        return [*across[:1], *others[:1]]
    return others[:1]


def _clear(pair: Pair) -> list[Idea]:
    if not (found := _ideas(pair)):
        return [figure(pair, None) or _plain(pair.view, pair.move)]
    first, *others = found
    worthy = (each.brief() for each in others if each.weight >= SECOND * first.weight)
    second = next(worthy, None) if first == first.brief() else None  # Two sentences are enough.
    after = (each for each in (second, figure(pair, first.topic)) if each)
    fitting = (each for each in after if len(first.text) + len(each.text) <= ROOM)
    return [first, *[each for each in fitting if each.topic != first.topic][:1]]


def _tie(pair: Pair) -> list[Idea]:
    view, move, rival = pair.view, pair.move, pair.rival
    opening = Idea(0, "tie", f"It is too close to call between {doing(move)} and {doing(rival)}.")
    sides = [_ideas(pair), _ideas(Pair(view, rival, move, pair.verdict))]
    if not any(sides) and move.kind == rival.kind and move.leaves == rival.leaves is not None:
        outs = (
            outs_of(a.card, pair.kept(b), pair.unseen) for a, b in ((move, rival), (rival, move))
        )
        barren = ", and neither card has an out" * (move.kind == "discard" and not any(outs))
        return [opening, Idea(0, "plain", f"Either leaves {move.leaves} deadwood{barren}.")]
    each_has = zip(sides, (move, rival), strict=True)
    return [opening, *(ideas[0].brief() if ideas else _plain(view, m) for ideas, m in each_has)]


def _ideas(pair: Pair) -> list[Idea]:
    """The weightiest first."""
    if pair.view.phase != "discard":
        found = (layoffs if pair.view.phase == "layoff" else draws).ideas(pair)
    elif pair.move.kind == pair.rival.kind == "discard":
        found = throws.ideas(pair)
    else:
        found = knocks.ideas(pair)
    return sorted(found, key=lambda idea: -idea.weight)


def _plain(view: View, move: Choice) -> Idea:
    """What can be said of a move when nothing in view sets it above the other."""
    forced = len(view.legal_actions) == 1
    texts = {
        "draw": "Both players passed the upcard, so the stock is the only choice."
        if forced
        else "Drawing keeps $your new card hidden.",
        "pass": "Passing shows nothing of $your hand.",
        "take": f"The {view.upcard} is a sure card, and the stock a gamble.",
        "big_gin": "All eleven cards meld.",
        "layoff": f"The {move.card} fits $their melds.",
        "done": "None of $your cards fits $their melds."
        if forced
        else f"Stopping leaves {view.deadwood} deadwood.",
    }
    leaves = f"{doing(move, capital=True)} leaves {move.leaves} deadwood."
    return Idea(0, "plain", texts.get(move.kind, leaves))
