"""A score card's lines add up to its total."""

from gin_app.text.scorecards import score_card
from gin_env import Rules, settle
from tests.gin_app.scenes import NEAR_GIN


def test_a_doubled_hand_has_a_line_for_it():
    rules = Rules(spades_double=True)
    card = score_card(settle(*NEAR_GIN[:2], rules, first_upcard="Ks"), rules, ("Ann", "Bob"))
    assert [amount for _, amount in card.lines] == [67, 25, 92]
    assert card.total == ("Ann's points", 184)
