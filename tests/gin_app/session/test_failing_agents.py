"""A user's class that fails, as the bot or as the adviser."""

import re
from typing import ClassVar

import pytest

from agents import AgentError
from gin_app.session import BotError, Session
from gin_app.text.names import title_of
from tests.custom_agents import Broken, Cheat, Copycat, Seedless
from tests.gin_app import scenes
from tests.gin_app.scenes import NEAR_KNOCK, Flaky, name_of, sit


@pytest.mark.parametrize("agent", [Cheat, scenes.Talkative])
@pytest.mark.parametrize("reveal", [False, True])
def test_a_failing_bot_gives_no_card_away(home, agent, reveal):
    heading = ["note revealed yes"] * reveal
    scenes.save(home, NEAR_KNOCK, ["A pass", "B take"], opponent=name_of(agent), heading=heading)
    with sit(agent, reveal=reveal) as session:
        with pytest.raises(BotError, match=agent.__name__) as failure:
            session.bot_move()
        assert session.bot_to_move
    assert bool(re.search(r"\b9h\b", str(failure.value))) == reveal


@pytest.mark.parametrize("error", [KeyError("a bug"), SystemExit("a bug"), OSError(2, "a bug")])
def test_a_bot_that_fails_once_is_named_and_can_try_again(home, monkeypatch, error):
    path = scenes.save(home, NEAR_KNOCK, ["A pass"], opponent=name_of(Flaky))
    with sit(Flaky) as session:
        monkeypatch.setattr(Flaky, "trouble", [error])
        before = path.read_bytes()
        message = r"Flaky failed in act: \w+: .*a bug'? \(\S+scenes\.py, line \d+\)$"
        with pytest.raises(BotError, match=message):
            session.bot_move()
        assert path.read_bytes() == before
        session.bot_move()
        assert (session.position().news, session.position().counts) == ("Flaky took 8♥.", True)


def test_a_stand_in_finishes_the_game_uncounted(home):
    scenes.save(home, NEAR_KNOCK, ["A pass"], opponent=name_of(Broken), heading=["play hand"])
    with sit(Broken) as session:
        session.replace_bot()
        ending = scenes.play_until(session, "game_over")
        assert (ending.opponent, ending.counts, session.statistics()) == ("Sharp", False, [])


def test_a_bot_that_cannot_be_built_costs_no_game(home):
    scenes.save(home, NEAR_KNOCK, ["A take"], opponent=name_of(Seedless))
    with pytest.raises(AgentError, match="Cannot build") as _holding_its_frames:
        sit(Seedless)
    with sit("gentle") as session:
        assert "name it with --vs" in session.notices()[0]  # So it is not locked.
        before = session.position()
        with pytest.raises(AgentError, match="Cannot build"):
            session.new_game(Seedless)
        assert session.position() == before


@pytest.mark.parametrize("adviser", [Broken, Cheat, Seedless, "nowhere:Nobody"])
def test_play_goes_on_without_a_failing_adviser(home, adviser):
    scenes.save(home, scenes.NEAR_GIN)
    name = adviser if isinstance(adviser, str) else name_of(adviser)
    with Session(adviser=adviser) as session:
        with pytest.raises(AgentError, match=name):
            session.hint()
        session.play("take")
        session.play("gin")
        with pytest.raises(AgentError, match=name):
            session.review()
        session.next_hand()
        assert session.position().scores == (92, 0)


class Listening(Copycat):
    heard: ClassVar[list] = []

    def end_hand(self, end):
        self.heard.append(end.points)

    def close(self):
        self.heard.append("closed")
        raise RuntimeError("It would not leave.")


def test_a_bot_hears_each_result_once_and_a_failure_to_close_stops_nothing():
    with sit(Listening, seed=1, target=500) as session:
        points = scenes.play_until(session, "hand_over").score_card.total[1]
        assert Listening.heard == [points]
    with sit(Listening) as session:  # A new instance is told again.
        session.new_game("steady")
        assert any("It would not leave" in notice for notice in session.notices())
    assert Listening.heard == [points, "closed"] * 2


def test_an_adviser_is_closed_with_its_game_and_with_the_table(monkeypatch):
    monkeypatch.setattr(Listening, "heard", [])
    with Session("gentle", adviser=Listening, seed=1) as session:
        for closed in range(2):
            scenes.play_until(session, "discard")
            session.hint()
            assert Listening.heard == ["closed"] * closed
            if not closed:
                session.new_game("steady")
                assert any("It would not leave" in notice for notice in session.notices())
    assert Listening.heard == ["closed"] * 2


def test_a_program_goes_by_its_whole_name():
    assert title_of("exec=./bot --mode a:b") == "exec=./bot --mode a:b"
