"""Each rule in words. A new field of `Rules` is one more entry in `RULES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from gin_app.display.words import listed
from gin_env.core.rules import PRESETS, Rules, departures, nearest_preset

Topic: TypeAlias = Literal["turn", "knock", "score", "game"]


@dataclass(frozen=True)
class Rule:
    topic: Topic  # The lesson in which it is taught.
    name: str
    value: Callable[[Rules], object]  # For a row that compares the presets.
    sentence: Callable[[Rules], str]  # Empty where there is nothing to say.


def _limit(rules: Rules) -> str:
    if rules.oklahoma:
        ace = ", and an ace there means that only gin will do" * rules.ace_means_gin
        return f"The knock limit is the value of the first card turned up in each hand{ace}."
    if rules.knock_limit:
        return f"The knock limit is {rules.knock_limit}."
    return "The knock limit is 0, so only gin will do."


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
        lambda r: f"You may{' not' * (not r.throw_back)} throw a card just taken from the pile.",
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
        lambda r: (
            f"Big gin, all eleven cards in melds with no throw, has a bonus of {r.big_gin_bonus}."
            * r.big_gin
        ),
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
        lambda r: "A hand whose first upcard is a spade scores twice as much." * r.spades_double,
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


def rules_title(rules: Rules) -> str:
    """As in "Oklahoma rules with knock limit 7". The target is left for the score to show."""
    preset = nearest_preset(rules)
    changes = [_change(*each) for each in departures(rules, preset).items() if each[0] != "target"]
    return f"{preset_title(preset)} rules{f' with {listed(changes)}' if changes else ''}"


def _change(field: str, value: object) -> str:
    name = {"oklahoma": "upcard limit"}.get(field, field.replace("_", " "))
    return f"{'no ' * (not value)}{name}" if isinstance(value, bool) else f"{name} {value}"


def preset_summary(name: str) -> str:
    """How a preset differs from the default."""
    default = sentences(Rules())
    differences = [each for each in sentences(PRESETS[name]) if each not in default]
    return " ".join(differences or ["The usual rules here.", *sentences(Rules(), "knock")])


def comparison() -> list[list[str]]:
    """A row for each rule on which the presets differ: its name, then its value in each."""
    rows = [[rule.name, *(str(rule.value(each)) for each in PRESETS.values())] for rule in RULES]
    return [row for row in rows if len(set(row[1:])) > 1]
