"""At a table, the players choose their melds, and any rules."""

import shlex
from pathlib import Path
from typing import ClassVar

import pytest

from gin_app.session import Session, Settings
from gin_app.text.rulebook import house_rules
from gin_env import InputError, Rules, View
from gin_env.core.rules import FIELDS
from tests.custom_agents import Copycat
from tests.gin_app import scenes
from tests.gin_app.scenes import KNOCKED, TWO_MELDS, TWO_WAYS, play_until, sit

HOUSE = "oklahoma:target=150,spades_double=yes"


@pytest.mark.parametrize(("way", "points"), [(0, 26), (1, 17)])
def test_the_knockers_melds_are_saved_scored_and_counted(home, way, points):
    scenes.save(home, TWO_WAYS, ["A take"])
    with sit() as session:
        ways = session.ways_to("k").ways
        assert [each.label for each in ways] == [
            "Deadwood 4. Open to layoffs of the 4♠.",
            "Deadwood 4. Open to layoffs of the 4♠ and 9♠.",
        ]
        assert session.ways_to(ways[way].move) is None
        session.play(ways[way].move)
    with sit() as session:
        assert session.position().knock.hand.melds == ways[way].melds
        card = play_until(session, "hand_over").score_card
        assert (card.hands[0].melds, card.total[1]) == (ways[way].melds, points)
        assert session.statistics()[0].points == points


def test_a_knock_with_no_real_choice_asks_nothing_but_takes_any_melds_within_the_limit(home):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    with sit() as session:
        assert (session.ways_to("k"), session.ways_to("Kc")) == (None, None)
        before = session.position()
        for move, message in [
            ("k Kc melds As 2s 3s / 4c 4d 4h", "leave 23 deadwood"),
            ("k Kc melds As 2s / 4c 4d 4h", "A♠ 2♠ is not a meld"),
            ("Kc melds As 2s 3s", "Only a knock"),
            ("Kc set", "Only a layoff"),
        ]:
            with pytest.raises(InputError, match=message):
                session.play(move)
        assert session.position() == before
        session.play("knock K♣ melds 4c 4d 4h / 6h 7h 8h")
        assert session.position().news == "You knocked with 8."


def test_melds_that_differ_only_in_a_card_on_the_pile_are_no_choice(home):
    cards = ("5s 6s 7s 8c 8d 8h 2c Ad Ah 9s", TWO_WAYS[1].replace("9s", "Qh"), "8s")
    moves = ["A take", "A discard 9s", "B draw", "B discard Kc", "A draw"]
    scenes.save(home, cards, moves, stock="Kc Kd")
    with sit() as session:
        assert session.ways_to("k") is None
        session.play("k")


def test_a_layoff_goes_where_it_is_put_until_it_is_undone(home):
    path = scenes.save(home, TWO_MELDS, KNOCKED, dealer="A")
    with sit() as session:
        assert session.hint().move.label == "Lay off 8♠ on the run"
        on_run, on_set = session.ways_to("8s").ways
        assert (on_run.melds[0], on_set.melds[0]) == (
            ("5s", "6s", "7s", "8s"),
            ("8s", "8c", "8d", "8h"),
        )
        session.play(on_set.move)
    with sit() as session:
        with pytest.raises(InputError, match="9♠ fits none"):
            session.play("9s")
        session.undo()
        assert "layoff" not in path.read_text()
        session.play(on_run.move)
        assert session.ways_to("9s") is None
        session.undo()
        for move in ("Lay off 8♠ on the set", "done"):
            session.play(move)
        assert session.position().score_card.total[1] == 74
        (marked,) = (step for step in session.review() if step.instead and step.move.seat == 0)
        assert marked.text == "You laid off 8♠ on the set."


@pytest.mark.parametrize("preset", [HOUSE, Rules.parse(HOUSE), "Oklahoma: spades double on"])
def test_rule_text_is_one_game_however_it_is_written(preset):
    more = {} if "150" in str(preset) else {"target": 150}
    with sit(preset=preset, seed=3, **more) as session:
        settings = session.settings
        assert settings.rules == Rules.parse(HOUSE)
        assert session.position().rules == "Oklahoma rules with spades double"
    for options in ({}, {"preset": HOUSE}):
        with sit(**options) as session:
            assert session.settings == settings
            assert session.notices() == ["Resumed your game against Steady."]
    assert shlex.split(settings.options()) == ["--rules", settings.preset, "--target", "150"]
    assert settings.preset == "oklahoma:spades_double=yes"


def test_an_option_overrules_the_rule_text():
    changes = {"preset": "classic:target=70,big_gin=yes,gin_bonus=5", "target": 50}
    wanted = Rules.parse("classic:target=50,big_gin=yes,gin_bonus=5")
    assert Settings(single_hands=True).changed(changes).rules == wanted
    assert Settings(preset=str(wanted)).rules == wanted
    assert Settings(preset=str(wanted)).changed({"big_gin": False}).rules.big_gin is False
    assert Settings(target=70).changed({"preset": "eaai:target=100"}).target == 100


def test_the_menu_has_words_for_every_rule():
    offered = {rule.name: rule.label for rule in house_rules()}
    assert offered.keys() == FIELDS.keys() - {"target", "big_gin"}
    assert len(set(offered.values())) == len(offered)


class Remembering(Copycat):
    seen: ClassVar[list[int]] = []

    def act(self, observation):
        self.seen.append(len(View.from_observation(observation).earlier_hands))
        return super().act(observation)


@pytest.mark.parametrize("role", ["opponent", "adviser"])
def test_a_class_sees_the_earlier_hands(role):
    Remembering.seen.clear()
    with Session(**{"adviser": "sharp", role: Remembering}, seed=1, target=500) as session:
        play_until(session, "hand_over")
        session.next_hand()
        play_until(session, "hand_over")
    assert (Remembering.seen[0], Remembering.seen[-1]) == (0, 1)


def test_a_record_with_unknown_cards_is_not_dealt_at_a_table(home):
    text = (Path(__file__).parents[2] / "gin_env/records/version-2.gin").read_text()
    scenes.save(home, TWO_WAYS).write_text(text.replace("score", "note seed 1\nscore"))
    with sit() as session:
        assert "leaves cards unknown" in session.notices()[0]


@pytest.mark.parametrize(("rule", "bonus"), [("big_gin no", 50), ("big_gin yes", 62)])
def test_a_hint_gives_the_bonus_as_a_doubled_hand_pays_it(home, rule, bonus):
    cards = ("Ah 2h 3h 4h 7c 7d 7h 5s 6s 7s", scenes.NEAR_GIN[1], "8s")
    scenes.save(home, cards, ["A take"], heading=["rule spades_double yes", f"rule {rule}"])
    with sit() as session:
        hint = session.hint()
        session.play(hint.move.action)
        card = session.position().score_card
    assert f" {bonus}" in hint.reason
    assert card.total[1] == bonus + 2 * card.hands[1].deadwood
