import json
import sys

import pytest

import agents
from agents.arena.tournament import Rating
from gin_app.ratings_plot import plot_ratings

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
