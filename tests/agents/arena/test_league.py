"""A league's folder, and its page."""

import json
import shlex
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from agents import round_robin
from agents.arena import tournament
from agents.loading import find_checkpoint
from gin_env import InputError

EXAMPLE = Path(__file__).parents[3] / "examples" / "outside_bot.py"
FIELD = ["sharp", "gentle", "steady"]
TERMS = {"hands": 6, "seed": 12345}


@pytest.fixture
def league(tmp_path, monkeypatch):
    """Run the league in the current folder. `league.played` has the pairings that it played."""
    settle = tournament.Field._settle

    def spy(self, pairing, outcome, **how):
        run.played.append(tuple(self._names[each] for each in pairing))
        settle(self, pairing, outcome, **how)

    def run(entrants=FIELD, **settings):
        run.played = []
        return round_robin(entrants, **TERMS | {"out": "out", "keep_going": True} | settings)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tournament.Field, "_settle", spy)
    return run


def program(source="", arguments=""):
    Path("bot.py").write_text(f"{source}\n{EXAMPLE.read_text()}")
    return f"Bot=exec={shlex.quote(sys.executable)} -S bot.py {arguments}"


def test_after_ctrl_c_only_what_is_missing_is_played(league):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        league(on_progress=interrupt)
    assert "2 of 3 pairings" in Path("out/index.html").read_text(encoding="utf-8")
    Path("out/pairings/a.json.1234.partial").touch()
    resumed = league()
    assert league.played == [("gentle", "steady")]
    assert repr(resumed) == repr(round_robin(FIELD, **TERMS))
    assert not list(Path("out").rglob("*.partial"))


def test_more_entrants_play_only_their_own_pairings_whatever_the_order_and_names(league):
    league(hands=60)  # In fewer, luck may get no weight.
    entrants = ["steady", "random", "Murray=sharp", "gentle"]
    standings = league(entrants, hands=60)
    assert league.played == [("steady", "random"), ("random", "Murray"), ("random", "gentle")]
    unbroken = round_robin(entrants, **TERMS | {"hands": 60})
    assert standings == unbroken
    turned, played = (each.matches["steady"][1] for each in (standings, unbroken))
    assert turned.adjusted_win_rate == pytest.approx(played.adjusted_win_rate) != played.win_rate


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hands": 8}, "has --hands 6"),
        ({"hands": None, "games": 6}, "has --hands 6"),
        ({"rules": "oklahoma"}, "has --rules birch-cove"),
        ({"adjust": "off"}, "has --adjust quick"),
        ({"seed": 1}, "another seed"),
    ],
)
def test_other_terms_are_refused_and_nothing_changes(league, settings, message):
    league()
    before = {file: file.read_bytes() for file in Path("out").rglob("*.*")}
    with pytest.raises(InputError, match=message) as caught:
        league(**settings)
    assert "12345" not in str(caught.value)
    assert {file: file.read_bytes() for file in Path("out").rglob("*.*")} == before


def test_it_draws_a_secret_seed_keeps_it_and_leaves_it_off_the_page(league):
    first, _ = league(seed=None), league(seed=None, out="other")
    seeds = [json.loads(Path(out, "league.json").read_text())["seed"] for out in ("out", "other")]
    assert seeds[0] != seeds[1]
    assert min(seeds) > 2**32
    assert (league(seed=None), league.played) == (first, [])
    assert first == round_robin(FIELD, hands=6, seed=seeds[0])
    assert str(seeds[0]) not in Path("out/index.html").read_text(encoding="utf-8") + repr(first)


def test_a_changed_checkpoint_plays_again(league):
    entrants, news = ["sharp", "gentle", "Mine=mine.safetensors"], []
    shutil.copy(find_checkpoint("champion-1"), "mine.safetensors")
    league(entrants)
    shutil.copy(find_checkpoint("champion"), "mine.safetensors")
    standings = league(entrants, on_news=news.append)
    assert league.played == [("sharp", "Mine"), ("gentle", "Mine")]
    assert "Mine has changed" in news[0]
    assert standings == round_robin(entrants, **TERMS)


def test_a_program_plays_again_for_new_code_or_data_but_not_for_its_own_log(league):
    Path("weights").write_text("1"), Path("log").touch()
    logs = "import sys; print('up', file=open(sys.argv[2], 'a'))"
    entrants = ["sharp", "gentle", program(logs, "--weights=weights log")]
    for change, pairings in (
        (lambda: None, 3),
        (lambda: None, 0),
        (lambda: Path("weights").write_text("2"), 2),
        (lambda: program(f"{logs}  # New."), 2),
    ):
        change()
        assert (league(entrants).failed, len(league.played)) == ({}, pairings)


@pytest.mark.slow
def test_a_class_plays_again_when_a_module_that_it_imports_has_changed(league):
    Path("ann.py").write_text("from anns_helper import Bot")
    for base, pairings in (("Whimsical", 1), ("Whimsical", 0), ("Copycat", 1)):
        Path("anns_helper.py").write_text(f"from tests.custom_agents import {base} as Bot")
        assert (league(["sharp", "ann:Bot"]).failed, len(league.played)) == ({}, pairings)


def test_code_that_changes_during_the_league_is_not_mixed_in(league):
    entrants = ["sharp", program(), "gentle"]

    def hand_in_another(done, total):
        if league.played:
            program("# New.")

    assert "bot.py changed during" in league(entrants, on_progress=hand_in_another).failed["Bot"]
    assert (league(entrants).failed, league.played) == ({}, [("sharp", "Bot"), ("Bot", "gentle")])


def test_a_failure_stands_until_the_entrant_is_to_play_again(league):
    entrants = ["sharp", program("open('needed')"), "gentle"]
    assert list((failed := league(entrants)).failed) == ["Bot"]
    Path("needed").touch()
    assert (league(entrants), league.played) == (failed, [])
    assert len(league(entrants, again=["Bot"]).ratings) == 3
    assert league.played == [("sharp", "Bot"), ("Bot", "gentle")]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals.")
@pytest.mark.parametrize("number", [9, 15])
def test_an_entrant_that_was_killed_is_not_out_for_good(league, number):
    Path("shutdown").touch()
    dies = f"import os; os.path.exists('shutdown') and os.kill(os.getpid(), {number})"
    entrants = ["sharp", program(dies), "gentle"]
    assert f"killed by signal {number}" in league(entrants).failed["Bot"]
    Path("shutdown").unlink()
    assert league(entrants) == league(entrants, out="unbroken")
    assert len(league(entrants).ratings) == 3


def test_the_folder_starts_no_program(league):
    league(["sharp", program("open('started', 'w')")])
    Path("started").unlink()
    assert list(league().matches) == FIELD
    assert not Path("started").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("league.json", '"version": 1', '"version": 2', "from a newer release"),
        ("league.json", "gin-league", "gin-sweep", "not a gin-league file"),
        ("league.json", '"size": 6', '"size": "many"', "damaged: size"),
        ("league.json", "}", "", "league.json is damaged"),
        ("pairings/*", '"results": [', '"results": [1, ', "Delete it"),
        ("pairings/*", "{", "", "Delete it"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(league, file, old, new, message):
    league()
    path = next(Path("out").glob(file))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        league()


def test_a_stored_league_of_version_1_opens(league):
    shutil.copytree(Path(__file__).parent / "league-v1", "out")
    standings = league([*FIELD, "Quitter=exec=false"])
    assert [pairing for pairing in league.played if "Quitter" not in pairing] == []
    assert standings.ratings == round_robin(FIELD, **TERMS).ratings


def test_a_folder_in_other_use_is_refused(league):
    Path("notes.txt").touch()
    for out in (".", "notes.txt"):
        with pytest.raises(InputError, match="not an empty folder"):
            league(out=out)
    with pytest.raises(InputError, match="Another process"):
        league(on_start=lambda *_: league())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())


def test_the_page_has_the_standings_and_names_stay_text(league):
    name, cheat = '"><script>alert(1)</script> & Zoë', "<img src>"
    standings = league(["gentle", f"{name}=sharp", f"{cheat}=exec='<b>'"], hands=60)
    page, best = Page("out/index.html"), standings.ratings[1]
    assert page.tags.isdisjoint({"script", "img", "b", "link", "src", "href"})
    first, last = (place for place, text in enumerate(page.texts) if text == name)
    interval = f"{best.ci95[0]:+.0f} to {best.ci95[1]:+.0f}"
    assert page.texts[first - 1 : first + 3] == ["1", name, f"{best.rating:+.0f}", interval]
    assert page.texts[last + 1 : last + 3] == ["–", f"{100 * standings.cross_table[1][0]:.1f}"]
    assert page.texts[-2:] == [cheat, standings.failed[cheat]]
