"""A seat's view in plain words, for people who write their own agents."""

from dataclasses import dataclass
from typing import NamedTuple

from gin_env.common.errors import IllegalActionError, InputError
from gin_env.core.actions import BIG_GIN, DRAW, KNOCK, PASS, TAKE, illegal
from gin_env.core.cards import NO_CARD
from gin_env.core.earlier import EarlierHand, earlier_hands
from gin_env.core.engine import LAYING_OFF, PHASES, UPCARD
from gin_env.core.melds import arrange, deadwood
from gin_env.core.notation import NAMES, each, meld_names, names, parse_card, parse_cards
from gin_env.core.rules import Rules, unpack
from gin_env.core.sight import HIDDEN, Sight, is_my_turn
from gin_env.envs.observation import Observation, decode


class Event(NamedTuple):
    """One move of this hand. `card` is None where there is none, or this seat did not see it."""

    mine: bool
    move: str  # "pass", "take", "draw", "discard", "knock", "big_gin" or "layoff".
    card: str | None


@dataclass(frozen=True, kw_only=True)
class View:
    """All that one seat has seen. Cards are text such as "7h"; pairs are (mine, theirs)."""

    rules: Rules
    single_hand: bool
    scores: tuple[int, int]
    hands_won: tuple[int, int]
    i_dealt: bool
    my_move: bool
    phase: str  # "offer", "draw", "discard", "layoff" or "over".
    knock_limit: int
    stock: int
    hand: tuple[str, ...]
    melds: tuple[tuple[str, ...], ...]
    loose: tuple[str, ...]
    deadwood: int
    drawn: str | None
    upcard: str | None
    pile: tuple[str, ...]  # From the bottom to the upcard.
    opponent_holds: tuple[str, ...]
    knock_melds: tuple[tuple[str, ...], ...]  # With what has been laid off on them.
    knock_loose: tuple[str, ...]
    events: tuple[Event, ...]
    legal_actions: tuple[int, ...]
    first_upcard: str | None = None
    earlier_hands: tuple[EarlierHand, ...] = ()  # The last eight at most, oldest first.

    TAKE = TAKE
    DRAW = DRAW
    PASS = PASS
    BIG_GIN = BIG_GIN

    @staticmethod
    def from_observation(observation: Observation) -> "View":
        """Read the env's observation, or the flat array within it."""
        return view_of(decode(observation)[0])

    @staticmethod
    def discard(card: str) -> int:
        """The action that discards `card`, or lays it off."""
        return parse_card(card)

    @staticmethod
    def knock(card: str) -> int:
        """The action that knocks, throwing `card`."""
        return KNOCK + parse_card(card)

    def deadwood_if_thrown(self, card: str) -> int:
        hand, thrown = parse_cards(self.hand), 1 << parse_card(card)
        if not hand & thrown:
            raise InputError(f"{card} is not in the hand {' '.join(self.hand)}.")
        return deadwood(hand ^ thrown)


def legal_actions(sight: Sight) -> tuple[int, ...]:
    return (
        *each(sight.playable),
        *(KNOCK + card for card in each(sight.knockable)),
        *(TAKE + place for place in each(sight.others)),
    )


def refusal(sight: Sight, action: object) -> IllegalActionError:
    """The error for an illegal action, which lists the legal ones."""
    return illegal(action, legal_actions(sight), laying_off=sight.phase == LAYING_OFF)


def view_of(sight: Sight) -> View:
    runs, sets = arrange(sight.hand)
    events, pile = _replay(sight)
    return View(
        rules=unpack(sight.rules),
        single_hand=bool(sight.single_hand),
        scores=(int(sight.scores[0]), int(sight.scores[1])),
        hands_won=(int(sight.hands_won[0]), int(sight.hands_won[1])),
        i_dealt=bool(sight.i_dealt),
        my_move=bool(sight.my_move),
        phase=PHASES[sight.phase],
        knock_limit=int(sight.knock_limit),
        stock=int(sight.stock),
        hand=names(sight.hand),
        melds=meld_names(runs, sets),
        loose=names(sight.hand & ~(runs | sets)),
        deadwood=deadwood(sight.hand),
        drawn=_name(sight.drawn),
        upcard=_name(sight.upcard),
        pile=pile,
        opponent_holds=names(sight.they_hold),
        knock_melds=meld_names(sight.runs, sight.sets),
        knock_loose=names(sight.loose),
        events=events,
        legal_actions=legal_actions(sight),
        first_upcard=NAMES[sight.first_upcard],
        earlier_hands=earlier_hands(sight.earlier),
    )


def _name(card: int) -> str | None:
    return None if card in (NO_CARD, HIDDEN) else NAMES[card]


def _replay(sight: Sight) -> tuple[tuple[Event, ...], tuple[str, ...]]:
    """This hand's events, and the discard pile that they leave."""
    pile = [NAMES[sight.first_upcard]]
    events = [
        Event(dealer == sight.i_dealt, "pass", pile[0]) for dealer in range(int(sight.passes))
    ]
    knocked = bool(sight.runs | sight.sets)
    mine = False
    for turn in range(sight.draw_count):
        mine = is_my_turn(sight, turn)
        if sight.draws[turn] == UPCARD:
            events.append(Event(mine, "take", pile.pop()))
        else:
            events.append(Event(mine, "draw", _name(sight.draws[turn])))
        if knocked and turn == sight.draw_count - 1:
            thrown = turn < sight.turns
            card = _name(sight.throws[turn]) if thrown else None
            events.append(Event(mine, "knock" if thrown else "big_gin", card))
        elif turn < sight.turns:
            pile.append(NAMES[sight.throws[turn]])
            events.append(Event(mine, "discard", pile[-1]))
    events += [Event(not mine, "layoff", NAMES[c]) for c in sight.layoffs[: sight.layoff_count]]
    return tuple(events), tuple(pile)
