"""One layoff against another, or against stopping."""

from collections.abc import Iterator

from gin_app.coach.reasons.facts import Idea, Pair, doing, meld_with
from gin_app.text.choices import least_after
from gin_env.core.cards import points_of
from gin_env.core.notation import parse_cards


def ideas(pair: Pair) -> Iterator[Idea]:
    view, move, rival = pair.view, pair.move, pair.rival
    least, worse = least_after(view, move), least_after(view, rival)
    if least == worse and move.kind == "done":
        yield Idea(1, "layoff", "No layoff would lower $your deadwood.")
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
    undercuts = least <= points_of(parse_cards(view.knock_loose)) < worse
    yield Idea(worse - least, "layoff", text + f" With {least}, the knock is undercut." * undercuts)
