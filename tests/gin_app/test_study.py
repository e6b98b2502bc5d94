"""`report`: an agent that is spoiled in one way has that flaw first."""

import dataclasses
import re
import shutil

import pytest

import agents
from agents.loading import find_checkpoint
from gin_app.study import report
from gin_env import InputError, View, records
from tests.gin_app import scenes
from tests.gin_app.coach.test_prices import HEADING, ONE_SEAT


class Spoiled:
    """The champion, with some of its moves replaced."""

    def __init__(self, seed):
        self._champion = agents.load("champion", seed)

    def act(self, observation):
        action = self._champion.act(observation)
        return self.instead_of(action, View.from_observation(observation))


class NeverTakes(Spoiled):
    def instead_of(self, action, view):
        return view.legal_actions[-1] if action == View.TAKE else action


class TakesTooMuch(Spoiled):
    def instead_of(self, action, view):
        return View.TAKE if View.TAKE in view.legal_actions and view.stock % 3 == 0 else action


class WaitsForGin(Spoiled):
    def instead_of(self, action, view):
        knocks = [card for card in view.hand if View.knock(card) == action]
        return View.discard(knocks[0]) if knocks and view.deadwood_if_thrown(knocks[0]) else action


class BreaksMelds(Spoiled):
    def instead_of(self, action, view):
        throws = [View.discard(meld[1]) for meld in view.melds]
        spoil = view.phase == "discard" and view.stock % 5 == 0
        return next((each for each in throws if spoil and each in view.legal_actions), action)


class ThrowsLowCards(Spoiled):
    def instead_of(self, action, view):
        low = [View.discard(card) for card in view.loose if card[0] in "A23"]
        spoil = view.phase == "discard" and action < 52 and len(low) == 1  # It has no partner.
        return low[0] if spoil and low[0] in view.legal_actions else action


@pytest.fixture(autouse=True)
def _few_positions(monkeypatch):
    monkeypatch.setattr("gin_app.coach.habits.CANDIDATES", 5)


@pytest.mark.parametrize(
    ("agent", "kind", "habit"),
    [
        (NeverTakes, "draw", "leaves upcards that make a meld"),
        (TakesTooMuch, "draw", "takes upcards that help too little"),
        (WaitsForGin, "knock", "knocks too late"),
        (BreaksMelds, "throw", "breaks up melds"),
        (ThrowsLowCards, "throw", "keeps high deadwood"),
    ],
)
def test_a_planted_flaw_comes_first(agent, kind, habit):
    found = report(agent, games=6, seed=1)
    first = found.weaknesses[0]
    assert (first.kind, first.habit) == (kind, habit)
    assert first.ci95[0] < first.points < first.ci95[1]
    assert max(found.kinds, key=lambda each: found.kinds[each].points) == kind
    assert first.positions
    assert all(each.played != each.better and each.reason for each in first.positions)


def test_the_champion_loses_nothing_and_each_group_adds_up_to_the_total():
    found = report("champion", "gentle", games=4)
    assert found.total.points < 0.1
    assert found.total.opponent_points > 10
    for group in (found.kinds, found.stages, found.standings):
        theirs = sum(each.opponent_points for each in group.values())
        assert theirs == pytest.approx(found.total.opponent_points, abs=0.01)


def test_a_record_gives_the_report_of_the_games_that_it_holds(tmp_path):
    agents.evaluate("gentle", "sharp", games=2, seed=3, record=(path := tmp_path / "two.gin"))
    played = report("gentle", games=2, seed=3)
    assert report(path) == report(records.read(path)) == played
    points = [each.points for each in played.weaknesses]
    assert points == sorted(points, reverse=True)
    assert played.weaknesses[0].positions
    assert report(path, "gentle").total.points == played.total.opponent_points


def test_a_file_is_an_agent_or_a_record_by_what_it_holds(tmp_path):
    weights = shutil.copy(find_checkpoint("champion-2"), tmp_path / "weights")
    assert report(weights, games=1).total == report("champion-2", games=1).total
    assert report(scenes.blundered(tmp_path).rename(tmp_path / "game")).agent == "You"
    (model := tmp_path / "model.zip").write_bytes(bytes(range(99)))
    with pytest.raises(InputError, match="to_onnx"):
        report(model)


def test_a_record_from_one_seat_has_no_figures_for_the_opponent():
    found = report(next(records.parse(HEADING + ONE_SEAT)))
    assert (found.weaknesses[0].habit, found.total.opponent_points) == ("breaks up melds", None)
    assert "by B" in found.notes[0]
    assert "not known" in found.page()


def test_the_page_needs_no_other_file_and_keeps_names_as_text(tmp_path):
    record = next(records.read(scenes.blundered(tmp_path)))
    record = dataclasses.replace(record, players=("<script>alert(1)</script>", "{{ 6 * 7 }}"))
    report(record, out=(page := tmp_path / "page.html"))
    text = page.read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in text
    assert "{{ 6 * 7 }}" in text
    assert "Passes up gin" in text
    assert not re.search(r"<script|src=|href=|url\(", text)


def test_the_page_replaces_only_an_earlier_page_unless_told_to(tmp_path):
    path, page = scenes.blundered(tmp_path), tmp_path / "notes.html"
    page.write_text("My own notes")
    with pytest.raises(InputError, match="left as it is"):
        report(path, out=page)
    assert page.read_text() == "My own notes"
    report(path, out=page, overwrite=True)
    report(path, out=page)
    assert "Passes up gin" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("shrap", {}, "sharp"),
        ("sharp", {"games": 0}, "games"),
        ("missing.gin", {}, r"missing\.gin"),
        (3, {}, "an agent or on records"),
        ([], {}, "no game with a finished hand"),
        ([], {"rules": "oklahoma"}, "its own rules"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(source, options, message):
    with pytest.raises((InputError, OSError), match=message):
        report(source, **options)
