"""Every sentence of a summary, a score card and a review's remark is true, whatever the prices.

The judge here makes its prices up, and the checks work from its log and the record alone.
"""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

import agents
from gin_app.coach.prices import PricedMove, Verdict, grade_of, judge_name
from gin_app.coach.reviews import Study
from gin_app.text.opponents import POINTS_LOST
from gin_env import records
from tests import twin
from tests.gin_app.coach.test_prices import HEADING, ONE_SEAT

NAMES = "Ann", "Bob"
CLAUSE = r"(Ann played better|Bob played better|the play was about even"
CLAUSE += r"|Ann had the better cards|Bob had the better cards|the cards were about even)"
WHY = (
    rf"(On the whole|The play decided it:|The cards decided it:) {CLAUSE}, (and|although) {CLAUSE}"
)


class MadeUp:
    """Each seat's moves lose up to its `worst`, as a chance. `log` has each price, by seat."""

    title, prices_moves = "Coach", True

    def __init__(self, worst, seed=0):
        self.worst, self.coin, self.log = worst, random.Random(seed), ([], [])

    def judge(self, moment):
        view, action, seat = moment.situation.view, moment.move.action, moment.move.seat
        if not (others := [each for each in view.legal_actions if each != action]):
            return Verdict(judge=judge_name())
        gap, error = (
            self.coin.choice((0, 0.02, 0.1, 1)) * self.worst[seat],
            self.coin.random() / 200,
        )
        unit = 160 if view.single_hand else 1
        best = PricedMove(
            action=others[0],
            label="Other",
            win_chance=0.5,
            points=0,
            price=0,
            error=0,
            loss=0,
            grade=None,
        )
        played = replace(
            best, action=action, win_chance=0.5 - gap, price=gap * unit, error=error * unit
        )
        played = replace(
            played,
            loss=played.price if gap > error else 0,
            grade=grade_of(played.price, played.error, view.single_hand),
        )
        self.log[seat].append((moment.hand, played))
        options = (best, played) if gap else (played, best)
        return Verdict(judge=judge_name(), best=options[0].action, options=options, points_lost=0.3)


@pytest.fixture(autouse=True)
def _no_workers(monkeypatch):
    monkeypatch.setattr("gin_app.coach.reviews.MOVES_A_WORKER", 10**6)


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """Whole games, single hands, unfinished games, and records from one seat."""
    path = tmp_path_factory.mktemp("games") / "games.gin"
    agents.evaluate("sharp", "sharp", games=4, rules="birch-cove:target=30", record=path)
    whole = list(records.read(path))
    found = [replace(each, hands=each.hands[:1], single_hand=True) for each in whole]
    found += [
        replace(each, hands=each.hands[:1], rules=replace(each.rules, target=200)) for each in whole
    ]
    for heading in (HEADING, "gin-record 2\nplay hand\n", "gin-record 2\nrule target 10\n"):
        found += records.parse(heading + ONE_SEAT)
    return whole + found


def outcome(record):
    """The scores, whether the game is over, and whether Ann won, or None if nobody has."""
    scores, won = list(record.scores), list(record.hands_won)
    for score in (hand.score for hand in record.hands if hand.score.winner is not None):
        scores[score.winner] += score.points
        won[score.winner] += 1
    if record.single_hand:
        return scores, True, scores[0] > scores[1] if any(scores) else None
    if max(scores) < record.rules.target:
        return scores, False, None
    return scores, True, twin.final_count(record.rules, scores, won)[1] == 0


def check_answer(summary, record, log):
    """Returns the words that open the sentence on why."""
    (mine, theirs), over, won = outcome(record)
    result, why = summary.answer.removesuffix(".").split(". ")
    what = "hand" if record.single_hand else "game"
    verb = {True: "Ann won", False: "Ann lost", None: "Nobody won"}[won]
    assert (
        result == f"{f'{verb} the {what}' if over else 'The game is unfinished'}, {mine}-{theirs}"
    )

    play = sum(move.loss for _, move in log[1]) - sum(move.loss for _, move in log[0])
    end = float(won) if over and not record.single_hand else summary.graph[-1].win_chance
    gained = mine - theirs if record.single_hand else end - summary.graph[0].win_chance
    cards, even = gained - play, 8 if record.single_hand else 0.05
    true = {
        "Ann played better": play >= even,
        "Bob played better": play <= -even,
        "the play was about even": abs(play) < even,
        "Ann had the better cards": cards >= even,
        "Bob had the better cards": cards <= -even,
        "the cards were about even": abs(cards) < even,
        "The play and the cards were both about even": max(abs(play), abs(cards)) < even,
        "Ann's own moves decided it, more than the cards or Bob's play": won is False
        and play < cards,
        "The record hides Bob's cards, so it cannot tell Bob's play from the luck": not log[1],
    }
    if not (parts := re.fullmatch(WHY, why)):
        assert true[why], summary.answer
        return why
    lead, first, link, second = parts.groups()
    assert (true[first], true[second], bool(log[1])) == (True, True, True), summary.answer
    assert (link == "although") == ({first[:3], second[:3]} == set(NAMES))
    assert (lead == "On the whole") == (won is None)
    if won is not None:  # What decided it favoured the winner, and was worth more than the other.
        assert first.startswith(NAMES[not won]), summary.answer
        assert ("play" in lead) == ("play" in first) == (abs(play) > abs(cards))
    return lead


def check_rows(summary, log):
    rows = {label.strip(): cells for label, *cells in summary.rows()}
    shown = [float(each) for each in re.findall(r"(-?[\d.]+)%", str(rows))]
    assert all(0 <= each <= 100 for each in shown)
    for column, own in enumerate(filter(None, log)):
        (mean,) = (cells[column] for label, cells in rows.items() if "given up" in label)
        assert figure(mean) == pytest.approx(sum(m.loss for _, m in own) / len(own), abs=near(mean))
        assert rows["Decisions"][column] == str(len(own))
        assert marks_in(rows["Marked"][column]) == Counter(m.grade[:5] for _, m in own if m.grade)


def check_line(study, log):
    marked = [move for hand, move in log[0] if move.grade and hand == study.hands_finished]
    assert marks_in(line := study.line()) == Counter(move.grade[:5] for move in marked)
    if marked:
        assert figure(line) == pytest.approx(max(move.price for move in marked), abs=near(line))
    else:
        assert line == "Your play: no mistake found."


def check_remark(move):
    """Returns the remark without its figure and its moves."""
    words, is_sure = re.match(r"[^\d.:]+", move.remark)[0].strip(), move.price > 2 * move.error
    assert {
        "The best move": move.price == 0,
        "As good as the best": move.options[0].win_chance - move.win_chance < 0.0005,
        "It cost": is_sure and move.grade,
        "It cost only": is_sure and not move.grade,
        "It may have cost": not is_sure,
    }[words], move
    if "cost" in words:
        assert figure(move.remark) == pytest.approx(move.price, abs=near(move.remark))
    return words


def figure(text):
    number, unit = re.search(r"(\d+\.\d)(%| points)", text).groups()
    return float(number) / (100 if unit == "%" else 1)


def near(text):
    return 0.00051 if "%" in text else 0.051


def marks_in(text):
    return {grade: int(n) for n, grade in re.findall(r"(\d+) (blund|mista|inacc)", text)}


def test_every_sentence_about_a_game_is_true(games):
    said = set()
    for seed, record in enumerate(games):
        for worst in ((0.002, 0.002), (0.3, 0.02), (0.02, 0.3)):
            study = Study(record, NAMES, judge := MadeUp(worst, seed))
            summary = study.report()
            said.add(check_answer(summary, record, judge.log))
            said.update(map(check_remark, summary.moves))
            check_rows(summary, judge.log)
            check_line(study, judge.log)
            hidden = ("Not reviewed, as the record lacks cards: Bob's moves.",)
            assert summary.notes == (() if judge.log[1] else hidden)
    assert len(said) == 11, said  # All six sentences on why, and all five remarks.


def test_a_move_is_called_the_only_one_only_if_it_was(games):
    study = Study(games[0], NAMES, MadeUp((0.1, 0.1)))
    forced = [len(each.situation.view.legal_actions) == 1 for each in study.moments([1])]
    assert any(forced)
    assert [step.remark == "The only move." for step in study.review(1).steps] == forced


def test_a_player_who_makes_every_best_move_played_like_the_strongest_level(games):
    """Even though the network, which is weaker than search, says that those moves lost points."""
    longest = max(games, key=lambda record: len(record.hands))
    seat, strongest = Study(longest, NAMES, MadeUp((0, 0))).report().seats[0], list(POINTS_LOST)[-1]
    assert (seat.played_like, seat.played_like_range[1]) == (strongest, strongest)
