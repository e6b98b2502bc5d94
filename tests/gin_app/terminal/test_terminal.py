"""`gin play` in a terminal."""

import io
import os
import re
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gin_app.cli import app
from gin_app.session import Session
from gin_env import records
from gin_env.records.game import RecordedGame
from tests.gin_app import scenes


class Player:
    """Someone at the keyboard of a real `gin play`."""

    def __init__(self, *options, **environment):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "gin_app", "play", "--adviser", "sharp", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **environment},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.transcript = ""
        self.first = self._read()

    def type(self, line):
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()
        return self._read()

    def leave(self, by=None):
        if by:
            self.process.send_signal(by)
            self.process.wait(timeout=60)
        return self.process.communicate(timeout=60)[0].decode(), self.process.returncode

    def follow_the_hint(self):
        label = re.search(r"suggests: (.*)\.", self.type("h"))[1]
        screen = self.type(re.sub(r", throwing| from the stock", "", label))
        return self.type("1") if "Which melds" in screen else screen

    def _read(self):
        data = b""
        while not data.endswith(b"> "):
            data += (more := self.process.stdout.read1())
            assert more, data.decode()
        self.transcript += data.decode()
        return data.decode()


def test_a_whole_game_in_ascii_survives_a_kill_and_an_interrupt(home):
    plain = {"LC_ALL": "C", "NO_COLOR": "1", "COLUMNS": "200"}
    player = Player("--vs", "gentle", "--seed", "7", **plain)
    assert "neither a move nor a card" in player.type("é" * 500)
    transcript = ""
    for way, farewell in (
        (signal.SIGKILL, ("", -signal.SIGKILL)),
        (signal.SIGINT, ("\nYour game is saved.\n", 0)),
    ):
        screen = [player.follow_the_hint() for _ in range(3)][-1]
        assert player.leave(way) == farewell
        transcript += player.transcript
        player = Player(**plain)
        assert player.first == "Resumed your game against Gentle.\n" + screen.partition("\n")[2]
    while "Final count" not in screen:
        screen = player.type("n") if "Next hand" in screen else player.follow_the_hint()

    (path,) = home.glob("saves/*.gin")
    game = RecordedGame(next(records.read(path)))
    assert re.search(r"Final count +(\d+) +(\d+)", screen).groups() == tuple(
        map(str, game.final_count.totals)
    )
    assert f"{int(game.winner == 0)} of 1 " in player.type("stats")
    assert "Review: move 1 of" in player.type("r 1")
    assert player.leave() == ("\nYour game is saved.\n", 0)  # The end of input, in a review.
    transcript += player.transcript
    assert transcript.isascii()
    assert "\x1b" not in transcript
    assert max(len(line) for line in transcript.splitlines() if not line.startswith(">")) <= 80


def run(*arguments, typed="", **environment):
    """The command, in this process."""
    result = CliRunner().invoke(app, arguments, typed, environment, catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def play(monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")
    return lambda typed, *options, **more: run(
        "play", "--adviser", "sharp", *options, typed=typed.replace(";", "\n"), **more
    )


def test_layoffs_are_marked_made_and_undone(home, play):
    scenes.bot_knocked(home)
    screens = play("6C;5♣;U;a;n;r;;j;b;q;?").split("> ")
    assert "5♣* 6♣ 9♣*" in screens[0]
    assert "6♣ fits none" in screens[1]
    assert "[2♣ 3♣ 4♣ 5♣]" in screens[2]
    assert screens[3].endswith(screens[0].partition("\n")[2])
    assert re.search(r"Laid off 5♣ 6♣ 9♣ +-20.*Steady's points +33", screens[5], re.DOTALL)
    assert "Steady knocked, throwing K♦." in screens[7]
    assert "no more differences" in screens[8]
    assert "Steady took 9♥." in screens[9]
    assert "Draw from the stock" in screens[11]


def test_the_drawn_card_is_marked_and_a_knock_names_its_card(home, play):
    scenes.save(home, scenes.NEAR_KNOCK)
    screens = play("T;s;knock").split("> ")
    assert "[A♠ 2♠ 3♠] [6♥ 7♥ 8♥*] [4♣ 4♦ 4♥] K♣ 2♦  (12 deadwood)" in screens[1]
    assert "[k] Knock, throwing K♣" in screens[1]
    assert "[4♣ 4♦ 4♥] [A♠ 2♠ 3♠]" in screens[2]
    assert "Steady laid off 9♥ and 10♥." in screens[3]


def test_cards_have_colour_unless_it_is_refused(home, play):
    scenes.save(home, scenes.NEAR_KNOCK)
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLORTERM": None}
    red_on_white = "38;5;160;107m6♥"
    assert red_on_white in play("", NO_COLOR=None, **terminal)
    assert "38;5" not in play("", NO_COLOR="1", **terminal)


def test_settings_apply_to_the_next_game(play):
    typed = "set opponent SHARP;set target x;set target 150;set opponent shrap;set pace fast;new"
    text = play(typed + ";set;set big-gin on")
    assert "target must be a whole number" in text
    assert "Did you mean 'sharp'" in text
    with Session() as session:
        settings = session.settings
    assert (settings.opponent, settings.target, settings.pace) == ("sharp", 150, 0.3)


def test_reveal_shows_the_bots_hand_and_odds(home, play):
    scenes.save(home, scenes.NEAR_KNOCK, heading=["note revealed yes"])
    first, second, *_ = play("p", "--reveal").split("> ")
    assert "Steady    J♠ 6♣ 8♣ 10♣ Q♣ 3♦ 5♦ K♦ 9♥ 10♥" in first
    assert "How often it plays each: Take 8♥ 100%" in second


def test_a_slip_is_asked_about_and_only_yes_goes_ahead(home, play):
    scenes.save(home, scenes.GIN_OR_KNOCK, ["A take"])
    screens = play("ad;;knock 2c;n;ad;g").split("> ")
    assert "[g] Gin, throwing A♦" in screens[0]
    assert "You can go gin, and this gives it up.\n[y] Throw A♦ anyway" in screens[1]
    assert "[y] Knock, throwing 2♣ anyway" in screens[3]
    assert "You went gin." in screens[6]


def test_n_twice_neither_skips_the_layoffs_nor_loses_the_last_game(home, play):
    scenes.bot_knocked(home, heading=["rule target 50"])
    screens = play("n;n;n;y;n").split("> ")
    assert "lower your deadwood by 20 points" in screens[1]
    assert "Your hand" in screens[2]
    assert "[last] Last game" in screens[5]
    screens = play("last;r last").split("> ")
    assert re.search(r"Steady's points +53.*Final count +0 +278", screens[1], re.DOTALL)
    assert re.search(r"result of hand 1.*Steady took 9♥", screens[2], re.DOTALL)


def test_a_new_game_asks_and_the_old_one_can_be_picked_up(home, play):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    screens = play("new;y;games;resume 2;resume 1").split("> ")
    assert "Your game against Steady is not over." in screens[1]
    assert "[resume 1] You 0, Steady 0, to 100; Birch Cove rules" in screens[3]
    assert "from 1 to 1, not 2" in screens[4]
    assert screens[5] == f"resume 1\n{screens[0]}"


def test_an_unfinished_game_is_removed_and_an_opponent_is_named_loosely(home, play):
    scenes.save(home, scenes.NEAR_KNOCK, ["A take"])
    screens = play("set opponent Level 3;new;y;remove 1;games").split("> ")
    assert "Level 3 0" in screens[3]
    assert "That game is removed." in screens[4]
    assert "no other unfinished game" in screens[5]


def test_an_opponent_is_set_by_any_name_that_the_command_takes(play):
    assert "Flaky 0" in play(f"set opponent {scenes.name_of(scenes.Flaky)};new")


def test_stats_label_the_points_and_own_up_to_damage(home, play):
    scenes.save(home, scenes.NEAR_GIN, scenes.WON["moves"])
    assert re.search(r"Your points +Their points\s+Steady.* 92 +0", play("stats"))
    play("n")
    (home / "table.sqlite").write_text("no database" * 100)
    assert re.search(
        r"Steady.* 92 +0\s+The database was damaged|was damaged.*Steady", play("stats"), re.DOTALL
    )
    assert "Earlier statistics were damaged" in play("stats")


def test_the_rules_are_taught_and_the_presets_explained(play):
    text = " ".join(play("rules;presets", "--rules", "classic").split())
    assert "Gin scores 20" in text
    assert "Straight gin (set preset straight) The knock limit is 0" in text


def test_play_waits_for_a_failing_bot_or_adviser(home, gin, monkeypatch):
    name = scenes.name_of(scenes.Flaky)
    scenes.save(home, scenes.NEAR_KNOCK, ["A pass"], opponent=name)

    def sit_down(typed, *errors):
        monkeypatch.setattr(scenes.Flaky, "trouble", list(errors))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        result = gin("play", "--vs", name, "--adviser", name)
        return result.code, [" ".join(each.split()) for each in result.out.split("> ")]

    code, screens = sit_down(b"", SystemExit(0))
    assert (code, f"{name} failed in act: SystemExit" in screens[0]) == (2, True)
    code, screens = sit_down(b"\nreplace\nh\nh\n", *[KeyError("oops")] * 3)
    assert code == 0
    assert ["KeyError: 'oops'" in each for each in screens[:5]] == [True, True, False, True, False]
    assert "Sharp took 8" in screens[2]
    assert "Flaky suggests" in screens[4]


def test_the_knocker_is_asked_for_melds_and_may_go_back(home, play):
    scenes.save(home, scenes.TWO_WAYS, ["A take"])
    screens = play("k;;k;h;k;2").split("> ")
    assert "9♠.\n    [5♠ 6♠ 7♠ 8♠] [8♣ 8♦ 8♥] 2♣ A♦ A♥\n" in screens[1]
    assert "Your hand" in screens[2]
    assert "Sharp suggests" in screens[4]
    assert re.search(r"Steady laid off 9♠.*Your points +17", screens[6], re.DOTALL)


def test_the_defender_picks_a_meld_in_a_doubled_hand(home, play):
    heading = ["rule spades_double yes", "rule target 500"]
    scenes.save(home, scenes.TWO_MELDS, scenes.KNOCKED, dealer="A", heading=heading)
    screens = play("8s;set;n").split("> ")
    assert "Birch Cove rules with spades double." in screens[0]
    assert "Where does the 8♠ go?" in screens[1]
    assert "[5♠ 6♠ 7♠] [2♣ 3♣ 4♣] [8♠ 8♣ 8♦ 8♥]" in screens[2]
    assert re.search(r"was a spade +74\s+Steady's points +148", screens[3])


def test_the_rules_are_given_as_text_and_named(play):
    typed = "set rules classic:nock_limit=7;set rules Classic: knock limit 7, big_gin=yes;new"
    screens = play(typed, "--rules", "oklahoma:target=150,spades_double=yes").split("> ")
    assert re.search("to 150 .*\nOklahoma rules with spades double.", screens[0])
    assert "Did you mean 'knock_limit'" in screens[1]
    assert "Classic rules with knock limit 7 and big gin." in screens[3]
