"""The rules in play, taught to someone who knows no card game. The engine scores the examples."""

from dataclasses import dataclass, replace

from gin_app.text.hands import Hand, arranged
from gin_app.text.names import YOU
from gin_app.text.rulebook import sentences
from gin_app.text.scorecards import ScoreCard, score_card
from gin_env.core.notation import RANKS
from gin_env.core.results import settle
from gin_env.core.rules import Rules

_MELDS = "2c 3c 4c Jh Qh Kh 8s 8d 8h"
_DEFENDER = "4h 5h 6h 9s 9c 9d 5c As 7s Qd"
_NAMES = (YOU, "Opponent")


@dataclass(frozen=True)
class Lesson:
    """Its paragraphs, and then an example in cards: a hand, or a score card."""

    title: str
    paragraphs: tuple[str, ...]
    hand: Hand | None = None
    laid_off: tuple[str, ...] = ()  # Among the cards of `hand`.
    score_card: ScoreCard | None = None


def lessons(rules: Rules, *, single_hand: bool) -> list[Lesson]:
    may_knock = rules.oklahoma or rules.knock_limit > 0
    last = f"{RANKS[(6 if rules.oklahoma else min(rules.knock_limit, 6)) - 1]}d"
    shown = f"{_MELDS} {last if may_knock else 'Th'}"
    return [
        _cards(),
        _melds(),
        _turn(rules),
        _knock(rules),
        *([_layoffs(shown)] if may_knock else []),
        _score(rules, shown, may_knock=may_knock),
        _game(rules, single_hand=single_hand),
    ]


def _cards() -> Lesson:
    text = (
        "There are 52 cards. Each has one of four suits (spades ♠, clubs ♣, diamonds ♦ and hearts "
        "♥) and one of thirteen ranks: from low to high, ace (A), 2 to 10, jack (J), queen (Q) and "
        "king (K). One player, the dealer, gives each player ten cards, which the other cannot "
        "see. They are called your hand, and so is each round of play."
    )
    return Lesson("The cards", (text,))


def _melds() -> Lesson:
    paragraphs = (
        "The aim is to group your cards into melds. A run is three or more in a row in one suit, "
        "with the ace always low. A set is three or four of one rank. No card serves in two melds.",
        "The loose cards left over are your deadwood. An ace counts 1, a jack, queen or king 10, "
        "and any other card its number. The table arranges your hand for the least deadwood. This "
        "one has a run, a set and four loose cards:",
    )
    return Lesson("Melds and deadwood", paragraphs, arranged(_DEFENDER.split()))


def _turn(rules: Rules) -> Lesson:
    paragraphs = (
        "The stock is the cards that were not dealt, face down. One of them is turned face up to "
        "start the pile, where every thrown card goes. The top card of the pile is the upcard.",
        "The player who did not deal may take the first upcard, or pass. Then the dealer may. If "
        "both pass, the first player draws from the stock.",
        "On each turn, draw the top card of the stock or take the upcard. Then throw one card on "
        f"the pile, so that you hold ten again. {' '.join(sentences(rules, 'turn'))}",
    )
    return Lesson("A turn", paragraphs)


def _knock(rules: Rules) -> Lesson:
    paragraphs = (
        "To knock is to end the hand: you throw a card face down, and show the other ten. The "
        "knock limit is the most deadwood that they may hold. A knock with no deadwood at all is "
        f"gin. {' '.join(sentences(rules, 'knock'))}",
        "The last two cards of the stock are never drawn. Whoever draws the one before them has "
        "the last turn, and if that player does not knock, nobody scores.",
    )
    return Lesson("Knocking and gin", paragraphs)


def _layoffs(shown: str) -> Lesson:
    text = (
        "After a knock, but not after gin, the other player may lay off: add cards to the "
        "knocker's melds, so that they do not count as deadwood. Each card laid on a run makes "
        "room for the next. Here you have knocked, and your opponent has laid off the 5♣:"
    )
    hand = arranged(shown.split())
    melds = tuple((*meld, "5c") if "4c" in meld else meld for meld in hand.melds)
    return Lesson("Laying off", (text,), replace(hand, melds=melds), ("5c",))


def _score(rules: Rules, shown: str, *, may_knock: bool) -> Lesson:
    knock = (
        "A knocker with less deadwood than the other player scores the difference. With the same "
        "or more, the knocker is undercut, and the other player scores. "
    )
    text = (knock if may_knock else "") + " ".join(sentences(rules, "score"))
    card = score_card(settle(shown, _DEFENDER, rules, first_upcard="Ts"), rules, _NAMES)
    return Lesson("Scoring a hand", (text,), score_card=card)


def _game(rules: Rules, *, single_hand: bool) -> Lesson:
    if single_hand:
        return Lesson("Single hands", ("Each hand stands alone, with no running total.",))
    paragraphs = (
        "Points add up from hand to hand, towards a target. To reach it while the other player has "
        "no points is a shutout. The higher count wins the game, bonuses included.",
        " ".join(sentences(rules, "game")),
    )
    return Lesson("Winning the game", paragraphs)
