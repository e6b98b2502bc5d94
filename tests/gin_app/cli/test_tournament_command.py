import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import agents
from agents.arena.leaderboard import plot_ratings
from agents.arena.ratings import Rating

EXAMPLE = Path(__file__).parents[3] / "examples" / "outside_bot.py"
FIELD = ["gentle", "sharp", "random"]
QUICKLY = ["tournament", *FIELD, "--games", 40, "--workers", 1]


def test_the_table_is_sorted_by_rating_in_rows_and_columns(gin):
    rows = [line.split() for line in gin(*QUICKLY).out.splitlines() if line.strip()[:1].isdigit()]
    rate = f"{100 * agents.evaluate('sharp', 'gentle', games=40).win_rate:.1f}"
    assert [row[1] for row in rows] == ["sharp", "gentle", "random"]
    assert rows[0][-3:] == ["-", rate, "100.0"]


def test_json_and_a_plot_together(gin, tmp_path):
    pytest.importorskip("matplotlib")
    printed = json.loads(gin(*QUICKLY, "--json", "--plot", tmp_path / "ratings.PNG").out)
    standings = agents.round_robin(FIELD, games=40)
    assert printed["cross_table"] == standings.cross_table
    assert [each["rating"] for each in printed["ratings"]] == [r.rating for r in standings.ratings]
    assert (tmp_path / "ratings.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_name_in_a_plot_stays_text(tmp_path):
    pytest.importorskip("matplotlib")
    plot_ratings([Rating(agent=r"$\nonsense$", rating=0, ci95=(-1, 1))], tmp_path / "plot.svg")
    assert r"$\nonsense$" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.pnj", "Did you mean '.png'"), ("nowhere/a.png", "no folder"), ("a.png", "matplotlib")],
)
def test_a_plot_that_would_fail_is_refused_before_any_game(
    gin, tmp_path, monkeypatch, name, message
):
    if message == "matplotlib":
        monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = gin("tournament", "sharp", "tests.custom_agents:Broken", "--plot", tmp_path / name)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_an_entrant_that_fails_is_listed_and_the_rest_are_rated(gin):
    line = [*QUICKLY, "--seed", 0, "[b]\x1b[2J=exec=./not-handed-in"]
    done, whole = gin(*line, "--json"), json.loads(gin(*QUICKLY, "--json").out)
    printed = json.loads(done.out)
    assert (done.code, printed | {"failed": {}}) == (2, whole)
    assert "there is no program" in printed["failed"]["[b]\x1b[2J"]
    assert gin(*line).out.splitlines()[-1].startswith(r"[b]\x1b[2J failed: Cannot start")


def test_a_secret_seed_is_printed_at_the_end_and_deals_the_same_cards_again(gin):
    line = ["tournament", "sharp", f"exec={shlex.join([sys.executable, '-S', str(EXAMPLE)])}"]
    done = gin(*line, "--hands", 10, "--workers", 1)
    seed = re.match(r"Seed: (\d{6,})", done.out.splitlines()[-1])[1]
    assert seed not in done.err
    assert gin(*line, "--hands", 10, "--workers", 1, "--seed", seed).out == done.out


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It sends signals to a group.")
def test_a_league_outlives_ctrl_c_sigterm_and_a_kill(gin, tmp_path):
    bot = tmp_path / "bot.py"
    # It waits only in a worker, since the league's own process first plays test games with it.
    bot.write_text(
        "import os, time\n"
        "while os.path.exists(f'{__file__}.wait') and os.getpgid(os.getppid()) != os.getppid():\n"
        f"    time.sleep(0.05)\n{EXAMPLE.read_text()}"
    )
    line = ["tournament", *FIELD, f"exec={shlex.join([sys.executable, '-S', str(bot)])}"]
    line += ["--hands", "4", "--seed", "12345", "--json", "--out"]
    (tmp_path / "bot.py.wait").touch()
    for number, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)):
        with psutil.Popen(
            [sys.executable, "-m", "gin_app", *line, tmp_path / "out", "--workers", "2"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as league:
            while sum(str(bot) in words for words in command_lines(league)) < 2:
                assert league.poll() is None
                time.sleep(0.1)
            family = league.children(recursive=True)
            (os.kill if number == signal.SIGKILL else os.killpg)(league.pid, number)
            out, err = league.communicate()  # Which waits for all who hold its pipes.
        assert (league.returncode, "Traceback" in err) == (status, False)
        assert number == signal.SIGKILL or json.loads(out)["cross_table"][1][2] is not None
        alive = psutil.wait_procs(family, 0.5)[1]
        assert {each.status() for each in alive} <= {psutil.STATUS_ZOMBIE}
    (tmp_path / "bot.py.wait").unlink()
    resumed, whole = (gin(*line, tmp_path / out, "--workers", 1) for out in ("out", "whole"))
    assert (resumed.code, resumed.out) == (0, whole.out)
    assert "Pairings to play: 3." in resumed.err


def command_lines(process):
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            yield child.cmdline()
