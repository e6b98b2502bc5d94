"""The claims that need no idea: the figures of trials, ties and plain facts."""

from tests import twin
from tests.gin_app.coach.claims.table import DOING, C, N, claim
from tests.twin import deadwood

TRIALS = "In the coach's trials, "
SHARES = {
    "you won the hand": ("won", 1),
    "you went gin": ("gin", 1),
    "your opponent won by an undercut": ("undercut", -1),
}


@claim(rf"{TRIALS}your opponent took the {C} in {N}% of hands, and the {C} in {N}%")
def _(t, risky, more, safe, less):
    if (safe, risky, t.m.kind, t.r.kind) != (t.m.card, t.r.card, "throw", "throw"):
        return False
    shares = [100 * t.verdict.trials[each.action].taken for each in (t.m, t.r)]
    return abs(shares[0] - less) + abs(shares[1] - more) < 1.01 and less < more


@claim(rf"{TRIALS}({'|'.join(SHARES)}) {N}% of the time after {DOING}, and {N}% after {DOING}")
def _(t, what, first, move, second, rival):
    name, sign = SHARES[what]
    if not (t.does(move, t.m) and t.does(rival, t.r)):
        return False
    shares = [100 * getattr(t.verdict.trials[each.action], name) for each in (t.m, t.r)]
    return abs(shares[0] - first) + abs(shares[1] - second) < 1.01 and sign * (first - second) > 0


@claim(rf"{TRIALS}{DOING} did ([\d.]+) points better than {DOING}")
def _(t, move, gap, rival):
    best, other = (t.verdict.option(each.action).points for each in (t.m, t.r))
    return t.does(move, t.m) and t.does(rival, t.r) and abs(best - other - float(gap)) < 0.051


@claim(
    rf"{TRIALS}you won the game ([\d.]+)% of the time after {DOING}, and ([\d.]+)% after {DOING}"
)
def _(t, first, move, second, rival):
    chances = [f"{100 * t.verdict.option(each.action).win_chance:.1f}" for each in (t.m, t.r)]
    return t.does(move, t.m) and t.does(rival, t.r) and chances == [first, second]


def close(t):
    rival, unit = t.verdict.option(t.r.action), 160 if t.view.single_hand else 1
    return rival.price <= max(2 * rival.error, 0.0005 * unit) and rival.price < 0.01 * unit


@claim(rf"The {C} is about as good")
def _(t, card):
    return t.m.kind == t.r.kind == "throw" and card == t.r.card and close(t)


@claim(rf"(?:Even so, )?{DOING} is about as good")
def _(t, rival):
    return t.does(rival, t.r) and close(t)


@claim("This is the last turn, so the hand ends either way, and nobody scores")
def _(t):
    return t.last_turn and t.m.kind == "throw" and t.r.kind == "throw"


@claim(rf"{DOING} leaves {N} deadwood")
def _(t, move, left):
    return t.does(move, t.m) and t.left(t.m) == left


@claim("Both players passed the upcard, so the stock is the only choice")
def _(t):
    return [event.move for event in t.view.events] == ["pass", "pass"]


@claim("(Drawing) keeps your new card hidden|(Passing) shows nothing of your hand")
def _(t, drawing, passing):
    return t.does(drawing or passing, t.m)


@claim(rf"The {C} is a sure card, and the stock a gamble")
def _(t, card):
    return t.taking(card)


@claim("All eleven cards meld")
def _(t):
    return len(t.hand) == 11 and deadwood(t.hand) == 0


@claim(rf"(?:The {C}|None of your cards) fits your opponent's melds")
def _(t, card):
    fitting = {c for c in t.hand for meld in t.view.knock_melds if twin.fits(c, frozenset(meld))}
    return card == t.m.card in fitting if card else not fitting
