"""What a table says during a hand: the news, the prompt, and its questions before a move."""

from dataclasses import dataclass
from itertools import groupby

from gin_app.text.choices import (
    Choice,
    best_ending,
    layoffs_save,
    least_after,
    one_draw_left,
    turns_left,
    with_upcard,
)
from gin_app.text.hands import fits_two_melds, knock_of, runs_and_sets
from gin_app.text.names import BOT, YOU
from gin_app.text.words import counted, deeds, listed, pretty
from gin_env.core.arrangements import Arrangement, real_choices
from gin_env.core.cards import DECK, Cards
from gin_env.core.melds import can_lay_off, deadwood, fitting
from gin_env.core.notation import meld_names, names, parse_cards
from gin_env.envs.view import View
from gin_env.records import Move
from gin_env.records.model import CardNames, Melds


def news(view: View, opponent: str, made_up: int = 0) -> str:
    """What the opponent last did, as the person saw it. The first `made_up` moves are not told."""
    if (knock := knock_of(view)) and view.events[-1][:2] == (True, "knock"):
        return f"{YOU} knocked with {knock.hand.deadwood}."
    runs = groupby(view.events[made_up:], lambda event: event.mine)
    if turns := [list(turn) for mine, turn in runs if not mine]:
        return deeds(opponent, [Move(BOT, event.move, event.card) for event in turns[-1]])
    if made_up:
        return "Play goes on from the position that you chose."
    return f"{YOU if view.i_dealt else opponent} dealt."


def prompt(view: View, opponent: str) -> str:
    """What the table is waiting for."""
    if not view.my_move:
        return f"{opponent} is {'laying off' if view.phase == 'layoff' else 'thinking'}."
    match view.phase:
        case "offer":
            return pretty(f"Take the {view.upcard}, or pass.")
        case "draw":
            return pretty(_draw_prompt(view))
        case "discard":
            return pretty(_throw_prompt(view))
        case _:
            return _layoff_prompt(view)


def _draw_prompt(view: View) -> str:
    if View.TAKE not in view.legal_actions:
        return "You both passed, so draw from the stock."
    ask = f"Draw from the stock, or take the {view.upcard}."
    if not turns_left(view):
        return f"{ask} This is the last turn."
    if one_draw_left(view):
        return f"{ask} A draw makes this the last turn."
    return ask


def _throw_prompt(view: View) -> str:
    came = f"You {'took' if view.events[-1].move == 'take' else 'drew'} the {view.drawn}."
    ending = best_ending(view)
    if not turns_left(view):
        ask = f"{ending}, or nobody scores" if ending else "throw a card, and nobody scores"
        return f"{came} Last turn: {ask}."
    ask = f"Throw a card, or {ending}." if ending else "Throw a card."
    if one_draw_left(view) or turns_left(view) == 1:
        return f"{came} {ask} This may be your last turn."
    return f"{came} {ask}"


def _layoff_prompt(view: View) -> str:
    if layoffs_save(view):
        return "You may lay off the marked cards."
    if len(view.legal_actions) > 1:
        return "The marked cards fit, but none would lower your deadwood."
    return "Nothing else fits." if view.events[-1].move == "layoff" else "You have no layoffs."


# Whether a likely slip was meant.


@dataclass(frozen=True)
class Question:
    text: str
    yes: str  # The label of the answer that goes ahead.


def before_move(
    view: View, move: Choice, hinted: Choice | None, *, on_set: bool
) -> Question | None:
    """What to ask if `move` looks like a slip. `hinted` is the hint taken in this position."""
    warning = (
        _slip_in_layoffs(view, move, on_set)
        if view.phase == "layoff"
        else _slip(view, move, hinted)
    )
    return Question(pretty(warning), f"{move.label} anyway") if warning else None


def _slip(view: View, move: Choice, hinted: Choice | None) -> str | None:
    ending = best_ending(view)
    short_of_gin = ending == "go gin" and not move.is_gin
    if short_of_gin or (ending == "go big gin" and move.kind != "big_gin"):
        return f"You can {ending}, and this gives it up."
    if move.kind == "discard":
        if hinted and (hinted.kind, hinted.card) == ("knock", move.card):
            return f"The hint was to knock with the {move.card}, not just to throw it."
        if ending and not turns_left(view) and move != hinted:
            return "You can knock. If you only throw a card, the hand ends and nobody scores."
    may_take = move.kind in ("draw", "pass") and View.TAKE in view.legal_actions
    if may_take and deadwood(with_upcard(view)) == 0:
        return f"The {view.upcard} gives you gin, and this leaves it."
    return None


def _slip_in_layoffs(view: View, move: Choice, on_set: bool) -> str | None:
    least, left = least_after(view), least_after(view, move, on_set=on_set)
    if left <= least:
        return None
    if move.kind == "done":
        return f"Laying off would lower your deadwood by {counted(left - least, 'point')}."
    return (
        f"Laying off the {move.card} like that leaves you at least {left} deadwood, "
        f"where you could keep {least}."
    )


# In which way a knock or a layoff is to be made.


@dataclass(frozen=True)
class Way:
    move: str  # For `Session.play`.
    label: str
    melds: Melds
    loose: CardNames = ()


@dataclass(frozen=True)
class Ways:
    """The melds that a knock can lay down, or that a layoff can join. The first is the default."""

    text: str
    card: str  # Thrown, or laid off.
    ways: tuple[Way, ...]


def ways_to(view: View, move: Choice) -> Ways | None:
    """The ways to make `move`, or None unless the choice can make a difference."""
    card = str(move.card)
    if move.kind == "layoff" and fits_two_melds(view, card):
        return Ways(pretty(f"Where does the {card} go?"), card, _layoffs(view, card))
    if move.kind == "knock" and len(knocks := _knocks(view, card)) > 1:
        return Ways("Which melds do you lay down?", card, knocks)
    return None


def _layoffs(view: View, card: str) -> tuple[Way, ...]:
    (runs, sets), laid = runs_and_sets(view), parse_cards(card)
    grown = {"run": meld_names(runs | laid, 0), "set": meld_names(0, sets | laid)}
    return tuple(
        Way(f"layoff {card} {kind}", f"On the {kind}.", tuple(m for m in melds if card in m))
        for kind, melds in grown.items()
    )


def _knocks(view: View, thrown: str) -> tuple[Way, ...]:
    """Two arrangements count as one if they differ only in cards that the defender cannot hold."""
    kept = parse_cards(view.hand) ^ parse_cards(thrown)
    live = DECK & ~parse_cards((*view.hand, *view.pile))
    distinct: dict[tuple[int, Cards], Arrangement] = {}
    for each in real_choices(kept, view.knock_limit):
        distinct.setdefault((each.deadwood(kept), can_lay_off(live, each.runs, each.sets)), each)
    return tuple(
        Way(
            f"knock {thrown} melds {' / '.join(map(' '.join, each.melds))}",
            f"Deadwood {deadwood}. {_open_to(fitting(each.runs, each.sets) & live)}",
            each.melds,
            names(each.loose(kept)),
        )
        for (deadwood, _), each in distinct.items()
    )


def _open_to(cards: Cards) -> str:
    if not cards:
        return "Nothing can be laid off."
    return pretty(f"Open to layoffs of the {listed(names(cards))}.")
