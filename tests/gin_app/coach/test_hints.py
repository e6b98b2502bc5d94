"""Hints and reviews: made from visible cards alone."""

from typing import ClassVar

import pytest

import agents
from gin_app.session import Session
from gin_app.session.warm_up import warm_up
from gin_env import InputError, View
from tests.custom_agents import Copycat
from tests.gin_app import scenes
from tests.gin_app.scenes import NEAR_KNOCK, cards_of, play_until


@pytest.mark.parametrize("adviser", ["sharp", "champion", None])
def test_a_hint_ignores_hidden_cards(tmp_path, adviser):
    hints = []
    for theirs in (NEAR_KNOCK[1], "Ac 2c 3c 5s 6s 7s Jd Qd Kh Ks"):
        home = tmp_path / theirs[:2]
        scenes.save(home, (NEAR_KNOCK[0], theirs, "8h"))
        with Session(adviser=adviser, home=home) as session:
            first = session.hint()
            session.play("take")
            hints.append((first, session.hint()))
    assert hints[0] == hints[1]


def test_a_network_gives_its_odds_and_the_chance_of_winning(home):
    scenes.save(home, NEAR_KNOCK, ["A take"])
    with Session(adviser="champion") as session:
        hint = session.hint()
        assert hint.move.action == agents.load("champion").act(session.save.game.observe(0))
    shares = [odds.probability for odds in hint.odds]
    assert hint.whose == "Your"
    assert (hint.adviser, hint.odds[0].label) == ("Champion", hint.move.label)
    assert shares == sorted(shares, reverse=True)
    assert 0 < sum(shares) < 1.001
    assert 0 < hint.win_chance < 1


def test_a_script_gives_a_move_and_a_reason(home):
    scenes.save(home, NEAR_KNOCK)
    with Session(adviser="sharp") as session:
        hint = session.hint()
    assert (hint.move.label, hint.odds, hint.win_chance) == ("Take 8♥", (), None)
    assert hint.reason == (
        "The 8♥ melds as 6♥ 7♥ 8♥, and cuts your deadwood from 25 to 2, low enough to knock."
    )


def test_a_review_opens_both_hands_and_marks_what_the_adviser_would_change(home):
    moves = ["A take", "A knock 2d", "B layoff 9h", "B done"]
    scenes.save(home, NEAR_KNOCK, moves)
    with Session(adviser="sharp") as session:
        session.next_hand()
        steps = session.review()
        with pytest.raises(InputError, match="from 1 to 1, not 2"):
            session.review(2)  # It is being played.
    assert [cards_of(hand) for hand in steps[0].hands] == [set(h.split()) for h in NEAR_KNOCK[:2]]
    assert [(step.text, step.instead and step.instead.move.label) for step in steps] == [
        ("You took 8♥.", None),
        ("You knocked, throwing 2♦.", "Knock, throwing K♣"),
        ("Steady laid off 9♥.", None),
        ("Steady finished laying off.", "Lay off 10♥"),
    ]


def test_the_order_of_layoffs_is_no_mistake(home):
    moves = [*scenes.KNOCKED, "A layoff 9c", "A layoff 5c", "A layoff 6c", "A done"]
    scenes.save(home, scenes.LAYING_OFF, moves, dealer="A")
    with Session(adviser="sharp") as session:
        assert [step.instead for step in session.review()] == [None] * 6


def test_a_layoff_on_the_wrong_meld_is_marked(home):
    moves = ["B take", "B knock Kd", "A layoff 8s set", "A done"]
    path = scenes.save(home, scenes.TWO_MELDS, moves, dealer="A")
    path.write_text(path.read_text().replace("gin-record 1", "gin-record 2"))
    with Session(adviser="sharp") as session:
        assert session.review()[2].instead.move.label == "Lay off 8♠ on the run"


def test_the_champion_agrees_with_its_own_play():
    with Session("champion", adviser="champion", seed=1, single_hands=True) as session:
        play_until(session, "game_over")
        steps = session.review()
    assert len(steps) > 2
    assert not any(step.instead for step in steps)


def test_a_review_says_whose_move_and_chance_it_is_and_how_the_hand_ended(home):
    scenes.save(home, scenes.NEAR_GIN, ["A pass", "B take", "B discard 2c", "A draw"], stock="5s")
    with Session(adviser="champion-3") as session:
        session.play("gin")
        session.next_hand()
        review = session.study(advised=True).review()
    hints = [(step.move.seat, step.instead) for step in review.steps if step.instead]
    assert {(seat, hint.whose) for seat, hint in hints} == {(0, "Your"), (1, "Steady's")}
    assert not any("your opponent" in hint.reason for seat, hint in hints if seat)
    assert review.steps[-1].text.startswith("You went gin, throwing")
    assert review.steps[-1].instead is None  # Every gin is as good as the next.
    assert (review.hand, review.scores, review.score_card.title) == (1, (0, 0), "You went gin")


class Witness(Copycat):
    """Each instance notes whether the seat that it advised had dealt."""

    built: ClassVar[list[set[bool]]] = []

    def __init__(self, seed):
        super().__init__(seed)
        self.dealt = set()
        self.built.append(self.dealt)

    def act(self, observation):
        self.dealt.add(View.from_observation(observation).i_dealt)
        return super().act(observation)


def test_each_game_and_seat_has_its_own_adviser(home):
    scenes.save(home, NEAR_KNOCK, ["A pass", "B pass"], heading=["play hand"])
    with Session(adviser=Witness, seed=987654321987, single_hands=True) as session:
        warm_up(session)
        play_until(session, "game_over")
        session.review()
        assert Witness.built == [{False}, {True}]
        session.next_hand()
        while session.bot_to_move:
            session.bot_move()
        session.hint()
        session.study(last_game=True, advised=True).review()
    assert Witness.built == [{False}, {True}, {True}]


# `champion-2` lets this hand die: 2 deadwood, the last turn, and a random opponent.
TO_THE_LAST_TURN = (
    "105 11 105 35 105 49 104 51 105 21 105 46 105 22 104 50 105 36 105 18 104 4 105 5 104 43 "
    "105 16 105 12 105 6 105 45 105 37 105 48 104 29 104 0"
)


@pytest.mark.parametrize("adviser", [None, "champion-3"])
def test_the_hint_before_the_draw_counts_on_the_knock_after_it(tmp_path, adviser):
    with Session("random", seed=11, home=tmp_path, adviser=adviser) as table:
        for move in TO_THE_LAST_TURN.split():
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
