"""A few hundred hands of the replay in OpenSpiel. tests/oracle.py runs any number."""

import pytest

pytest.importorskip("pyspiel")

from tests import oracle


@pytest.mark.slow
def test_open_spiel_has_the_same_moves_and_points():
    counts = oracle.replay("standard", 150) + oracle.replay("oklahoma", 150)
    endings = (*oracle.ENDINGS, oracle.FIFTY_TAKES, oracle.LONG_CHAIN)
    assert sum(counts[ending] for ending in endings) == 300
    unmet = {each for each in (*oracle.ENDINGS, *oracle.DIFFERENCES) if not counts[each]}
    assert unmet <= {oracle.WITHHELD, oracle.LONG_CHAIN}  # Too rare for so few hands.


def test_the_replay_notices_other_points():
    """Under `classic`, gin and undercuts score less than in OpenSpiel."""
    with pytest.raises(AssertionError):
        oracle.replay("classic", 50)
