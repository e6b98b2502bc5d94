"""The rules page teaches the rules in play."""

import dataclasses

import pytest

from gin_app.text.rulebook import lessons, rules_summary, sentences
from gin_env import Rules
from gin_env.core.rules import CHOICES, PRESETS


@pytest.mark.parametrize("name", [field.name for field in dataclasses.fields(Rules)])
def test_every_rule_is_put_into_words(name):
    rules = Rules(big_gin=True, oklahoma=name == "ace_means_gin")
    value = getattr(rules, name)
    others = CHOICES.get(name) or ([value, not value] if type(value) is bool else [value, 7])
    said = {tuple(sentences(dataclasses.replace(rules, **{name: each}))) for each in others}
    assert len(said) == len(others)


@pytest.mark.parametrize(
    ("rules", "total"),
    [
        (Rules(), 18 - 6),
        (Rules(spades_double=True), 2 * (18 - 6)),
        (Rules(knock_limit=1), 18 - 1),
        (Rules(knock_limit=0, oklahoma=True), 18 - 6),
        (Rules(knock_limit=0, gin_bonus=20), 23 + 20),
    ],
)
def test_the_examples_are_played_by_the_rules_in_play(rules, total):
    taught = lessons(rules, single_hand=False)
    (card,) = (lesson.score_card for lesson in taught if lesson.score_card)
    assert card.total == ("Your points", total)
    assert [lesson.laid_off for lesson in taught if lesson.laid_off] == [
        hand.layoffs for hand in card.hands if hand.layoffs
    ]
    text = " ".join(each for lesson in taught for each in lesson.paragraphs)
    assert all(sentence in text for sentence in sentences(rules))


def test_each_preset_has_a_summary_of_its_own():
    assert len({rules_summary(rules) for rules in PRESETS.values()}) == len(PRESETS)
    assert rules_summary(PRESETS["oklahoma"]).startswith(
        "The knock limit is the value of the first card"
    )
