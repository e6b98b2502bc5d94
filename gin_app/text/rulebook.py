"""The rules in words: a sentence for each, a form to set them, and lessons that teach them.

A new field of `Rules` is one more entry in `RULES`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from gin_app.text.hands import Hand, arranged
from gin_app.text.names import YOU
from gin_app.text.scorecards import ScoreCard, score_card
from gin_app.text.words import listed
from gin_env.core.notation import RANKS
from gin_env.core.results import settle
from gin_env.core.rules import CHOICES, FIELDS, PRESETS, Rules, bounds, departures, nearest_preset

Topic: TypeAlias = Literal["turn", "knock", "score", "game"]


@dataclass(frozen=True)
class Rule:
    topic: Topic  # The lesson in which it is taught.
    name: str
    value: Callable[[Rules], object]  # For a row that compares the presets.
    sentence: Callable[[Rules], str]  # Empty where there is nothing to say.


def _limit(rules: Rules) -> str:
    if rules.oklahoma:
        ace = ", and an ace there means that only gin will do" if rules.ace_means_gin else ""
        return f"The knock limit is the value of the first card turned up in each hand{ace}."
    if rules.knock_limit:
        return f"The knock limit is {rules.knock_limit}."
    return "The knock limit is 0, so only gin will do."


def _throw_back(rules: Rules) -> str:
    may = "may" if rules.throw_back else "may not"
    return f"You {may} throw a card just taken from the pile."


def _big_gin(rules: Rules) -> str:
    if not rules.big_gin:
        return ""
    return (
        f"Big gin, all eleven cards in melds with no throw, has a bonus of {rules.big_gin_bonus}."
    )


def _spades_double(rules: Rules) -> str:
    if not rules.spades_double:
        return ""
    return "A hand whose first upcard is a spade scores twice as much."


def _shutout(rules: Rules) -> str:
    return {
        "bonus": f"A shutout raises the game bonus to {rules.shutout_bonus}.",
        "double": "A shutout doubles the winner's whole count.",
        "none": "A shutout earns nothing more.",
    }[rules.shutout]


def _dealer(rules: Rules) -> str:
    if rules.next_dealer == "alternate":
        return "The players take turns to deal."
    return f"The {rules.next_dealer} of a hand deals the next."


RULES = (
    Rule(
        "turn",
        "Throw back",
        lambda r: "yes" if r.throw_back else "no",
        _throw_back,
    ),
    Rule(
        "knock",
        "Knock limit",
        lambda r: "upcard" if r.oklahoma else r.knock_limit or "gin only",
        _limit,
    ),
    Rule(
        "score",
        "Gin",
        lambda r: r.gin_bonus,
        lambda r: f"Gin scores {r.gin_bonus} and all of the other player's deadwood.",
    ),
    Rule(
        "score",
        "Big gin",
        lambda r: r.big_gin_bonus if r.big_gin else "off",
        _big_gin,
    ),
    Rule(
        "score",
        "Undercut",
        lambda r: r.undercut_bonus,
        lambda r: f"An undercut scores the difference and {r.undercut_bonus} more.",
    ),
    Rule(
        "score",
        "Spades double",
        lambda r: "yes" if r.spades_double else "no",
        _spades_double,
    ),
    Rule(
        "game",
        "Target",
        lambda r: r.target,
        lambda r: f"The game ends when a player has {r.target} points.",
    ),
    Rule(
        "game",
        "Game bonus",
        lambda r: r.game_bonus,
        lambda r: f"Reaching the target earns {_bonus(r.game_bonus, 'game')}.",
    ),
    Rule(
        "game",
        "Shutout",
        lambda r: {"bonus": r.shutout_bonus, "double": "doubles", "none": "–"}[r.shutout],
        _shutout,
    ),
    Rule(
        "game",
        "Line bonus",
        lambda r: r.line_bonus,
        lambda r: f"At the end, each hand won earns {_bonus(r.line_bonus, 'line')}.",
    ),
    Rule("game", "Next dealer", lambda r: r.next_dealer, _dealer),
)


def _bonus(points: int, kind: str) -> str:
    return f"a {kind} bonus of {points}" if points else "no bonus"


def sentences(rules: Rules, topic: Topic | None = None) -> list[str]:
    said = (rule.sentence(rules) for rule in RULES if topic in (None, rule.topic))
    return [sentence for sentence in said if sentence]


def preset_title(name: str) -> str:
    return {"straight": "Straight gin", "eaai": "EAAI challenge"}.get(
        name, name.replace("-", " ").title()
    )


def idle_rules(rules: Rules) -> dict[str, str]:
    """The fields that have no effect beside the others, each with the reason."""
    reasons = {
        "knock_limit": rules.oklahoma and "the first upcard sets the limit",
        "ace_means_gin": not rules.oklahoma and "the first upcard does not set the limit",
        "big_gin_bonus": not rules.big_gin and "there is no big gin",
        "undercut_bonus": not (rules.oklahoma or rules.knock_limit) and "only gin ends a hand",
        "shutout_bonus": rules.shutout != "bonus" and "a shutout earns no bonus",
    }
    return {name: why for name, why in reasons.items() if why}


def idle_notices(rules: Rules) -> list[str]:
    """A sentence for each rule that was changed, but has no effect beside the others."""
    changes = departures(rules, _preset_in_force(rules))
    return [
        f"The rule '{_change(name, changes[name])}' has no effect, since {why}."
        for name, why in idle_rules(rules).items()
        if name in changes
    ]


def _preset_in_force(rules: Rules) -> str:
    return nearest_preset(
        replace(rules, knock_limit=Rules.knock_limit) if rules.oklahoma else rules
    )


def rules_title(rules: Rules) -> str:
    """As in "Classic rules with knock limit 7". The target is left for the score to show."""
    preset, unsaid = _preset_in_force(rules), {"target", *idle_rules(rules)}
    changes = [
        _change(*rule) for rule in departures(rules, preset).items() if rule[0] not in unsaid
    ]
    return f"{preset_title(preset)} rules{f' with {listed(changes)}' if changes else ''}"


def _change(field: str, value: object) -> str:
    name = {"oklahoma": "upcard limit"}.get(field, field.replace("_", " "))
    if isinstance(value, bool):
        return name if value else f"no {name}"
    return f"{name} {value}"


def rules_summary(rules: Rules) -> str:
    """The knock limit, and how the other rules but the target differ from the default."""
    usual = Rules(target=rules.target)
    known = [*sentences(usual), _limit(rules)]
    differences = [each for each in sentences(rules) if each not in known]
    if not differences and _limit(rules) == _limit(usual):
        return f"The usual rules here. {_limit(rules)}"
    return " ".join([_limit(rules), *differences])


def comparison() -> list[list[str]]:
    """A row for each rule on which the presets differ: its name, then its value in each."""
    rows = [[rule.name, *(str(rule.value(each)) for each in PRESETS.values())] for rule in RULES]
    return [row for row in rows if len(set(row[1:])) > 1]


# The form of house rules.

_APART = ("target", "big_gin")  # These are settings of their own.
_LABELS = {
    "knock_limit": "Most deadwood for a knock",
    "oklahoma": "The first upcard sets the knock limit instead",
    "ace_means_gin": "When it does, an ace means gin only",
    "throw_back": "A card just taken may be thrown back",
    "spades_double": "A hand scores double if its first upcard is a spade",
    "gin_bonus": "Bonus for gin",
    "big_gin_bonus": "Bonus for all 11 cards",
    "undercut_bonus": "Bonus for an undercut",
    "game_bonus": "Bonus for the game",
    "line_bonus": "Bonus for each hand won",
    "shutout": "A shutout earns",
    "shutout_bonus": "Shutout bonus",
    "next_dealer": "Who deals next",
    "shutout=bonus": "Its bonus",
    "shutout=double": "Double",
    "shutout=none": "Nothing",
    "next_dealer=winner": "The winner",
    "next_dealer=loser": "The loser",
    "next_dealer=alternate": "Each in turn",
}


@dataclass(frozen=True)
class HouseRule:
    """A switch, unless it has `options` or `bounds`."""

    name: str
    label: str
    options: tuple[tuple[str, str], ...]  # Each value, and its words.
    bounds: tuple[int, int] | None


def house_rules() -> list[HouseRule]:
    """The rules as a form to fill in, the switches first. One with no label goes by its name."""
    names = sorted(FIELDS, key=lambda name: FIELDS[name] is not bool)
    return [
        HouseRule(
            name,
            _LABELS.get(name, name.replace("_", " ").capitalize()),
            tuple((each, _LABELS.get(f"{name}={each}", each)) for each in CHOICES.get(name, ())),
            bounds(name) if FIELDS[name] is int else None,
        )
        for name in names
        if name not in _APART
    ]


# Lessons for someone who knows no card game. The engine scores their examples.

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
