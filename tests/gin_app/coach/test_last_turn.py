"""Here `champion-2` lets the hand die: 2 deadwood, the last turn, and a random opponent."""

import pytest

from gin_app.session import Session

MOVES = (
    "105 11 105 35 105 49 104 51 105 21 105 46 105 22 104 50 105 36 105 18 104 4 105 5 104 43 "
    "105 16 105 12 105 6 105 45 105 37 105 48 104 29 104 0"
)


@pytest.mark.parametrize("adviser", [None, "champion"])
def test_the_hint_before_the_draw_counts_on_the_knock_after_it(tmp_path, adviser):
    with Session("random", seed=11, home=tmp_path, adviser=adviser) as table:
        for move in MOVES.split():
            while table.bot_to_move:
                table.bot_move()
            table.play(int(move))
        while table.bot_to_move:
            table.bot_move()
        before = table.hint()
        table.play(105)
        after = table.hint()
    assert after.move.kind == "knock"
    assert before.win_chance == pytest.approx(
        after.win_chance, abs=0.04 if adviser is None else 0.15
    )
