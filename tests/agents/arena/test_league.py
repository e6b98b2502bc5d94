"""A league's folder, and its page."""

import json
import shlex
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from agents import round_robin
from agents.arena.league import League
from agents.loading import find_checkpoint
from gin_env import InputError

EXAMPLE = Path(__file__).parents[3] / "examples" / "outside_bot.py"
RELEASED = Path(__file__).parents[2] / "released" / "v0_3" / "stored" / "league"
FIELD = ["sharp", "gentle", "steady"]
TERMS = {"hands": 6, "seed": 12345}
# Put before the example, this turns its order of throws round once a file named weights exists.
READS_WEIGHTS = """
import builtins, os
sorted = lambda cards, key: builtins.sorted(cards, key=key, reverse=os.path.exists("weights"))
"""
IMPORTS_LATE = """
import sys
import early

sys.dont_write_bytecode = True  # An edit within a second could pass for the cached file.

class Bot:
    def __init__(self, seed):
        from late import CHOICE
        self.choice = CHOICE

    def act(self, observation):
        return observation["action_mask"].nonzero()[0][self.choice]
"""


@pytest.fixture
def league(tmp_path, monkeypatch):
    """Run the league in the current folder. `league.played` has the pairings that it played."""
    store = League.store

    def spy(self, pairing, tally):
        run.played.append(tuple("Bot" if "bot.py" in p.name else p.name for p in pairing))
        store(self, pairing, tally)

    def run(entrants=FIELD, **settings):
        run.played = []
        return round_robin(entrants, **TERMS | {"out": "out", "keep_going": True} | settings)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(League, "store", spy)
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
    assert "2 of 3 pairings" in Path("out/public/index.html").read_text(encoding="utf-8")
    Path("out/pairings/a.json.1234abcd.partial").touch()
    resumed = league()
    assert league.played == [("gentle", "steady")]
    assert repr(resumed) == repr(round_robin(FIELD, **TERMS))
    assert not list(Path("out").rglob("*.partial"))


def test_more_entrants_play_only_their_own_pairings_whatever_the_order_and_names(league):
    league(hands=60)  # In fewer, luck may get no weight.
    entrants = ["steady", "random", "Murray=sharp", "gentle"]
    standings = league(entrants, hands=60)
    assert league.played == [("steady", "random"), ("random", "sharp"), ("random", "gentle")]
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
    assert str(seeds[0]) not in Path("out/public/index.html").read_text(encoding="utf-8") + repr(
        first
    )


def test_a_changed_checkpoint_plays_again(league):
    entrants, news = ["sharp", "gentle", "Mine=mine.safetensors"], []
    shutil.copy(find_checkpoint("champion-1"), "mine.safetensors")
    league(entrants)
    shutil.copy(find_checkpoint("champion-2"), "mine.safetensors")
    standings = league(entrants, on_news=news.append)
    assert league.played == [("sharp", "mine.safetensors"), ("gentle", "mine.safetensors")]
    assert "Mine has changed" in news[1]
    assert standings == round_robin(entrants, **TERMS)


def test_a_program_plays_again_when_its_code_or_its_moves_change_but_not_for_its_log(league):
    logs = "import sys; print('up', file=open(sys.argv[1], 'a'))"
    entrants = ["sharp", "gentle", program(f"{logs}\n{READS_WEIGHTS}", "log")]
    for change, pairings in (
        (lambda: None, 3),
        (lambda: None, 0),
        (Path("weights").touch, 2),
        (lambda: program(f"{logs}  # New.\n{READS_WEIGHTS}"), 2),
    ):
        change()
        assert (league(entrants).failed, len(league.played)) == ({}, pairings)


@pytest.mark.slow
def test_a_class_plays_again_when_a_module_has_changed_however_late_it_is_imported(league):
    Path("ann.py").write_text(IMPORTS_LATE)
    for early, late, pairings in (("", -1, 1), ("", -1, 0), ("", 0, 1), ("# Tidied.", 0, 1)):
        Path("early.py").write_text(early)
        Path("late.py").write_text(f"CHOICE = {late}")
        assert (league(["sharp", "ann:Bot"]).failed, len(league.played)) == ({}, pairings)


def test_an_entrant_that_does_not_repeat_itself_keeps_its_results_and_is_named(league):
    shuffles = "import random\nsorted = lambda cards, key: random.sample(cards, len(cards))"
    entrants, news = ["sharp", program(shuffles)], []
    first = league(entrants)
    assert (league(entrants, on_news=news.append), league.played) == (first, [])
    assert "Bot does not repeat its moves" in news[1]
    league(entrants, again=["Bot"])
    assert league.played == [("sharp", "Bot")]


@pytest.mark.parametrize("change", [lambda: program("# New."), Path("weights").touch])
def test_an_entrant_that_changes_during_the_league_is_not_mixed_in(league, change):
    entrants = ["sharp", program(READS_WEIGHTS), "gentle"]

    def hand_in_another(done, total):
        if league.played:
            change()

    assert "changed during" in league(entrants, on_progress=hand_in_another).failed["Bot"]
    assert (league(entrants).failed, league.played) == ({}, [("sharp", "Bot"), ("Bot", "gentle")])


@pytest.mark.parametrize("again", [[], ["Bot"]])
def test_a_failed_entrant_is_tried_again_and_a_failure_replaces_no_result(league, again):
    entrants = ["sharp", program("open('needed')"), "gentle"]
    assert list(league(entrants).failed) == ["Bot"]
    Path("needed").touch()
    whole = league(entrants)
    assert (whole.failed, league.played) == ({}, [("sharp", "Bot"), ("Bot", "gentle")])
    Path("needed").unlink()
    assert list(league(entrants, again=again).failed) == ["Bot"]
    Path("needed").touch()
    assert (league(entrants), league.played) == (whole, [])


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
        ("pairings/*", '"version": 2', '"version": 3', "from a newer release"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(league, file, old, new, message):
    league()
    path = next(Path("out").glob(file))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        league()


@pytest.fixture
def old_league(league):
    """A league of release 0.3, with its leaderboard beside the seed."""
    shutil.copytree(Path(__file__).parent / "league-v1", "out")
    shutil.copy(RELEASED / "index.html", "out")
    return league


def test_a_stored_league_of_version_1_opens_whole_and_gives_up_its_leaks(old_league):
    for _ in range(2):  # The second time, its files have been brought up to date.
        standings = old_league([*FIELD, "Quitter=exec=false"])
        assert (standings.ratings, old_league.played) == (round_robin(FIELD, **TERMS).ratings, [])
    assert [page.parent.name for page in Path("out").rglob("index.html")] == ["public"]
    assert sys.platform == "win32" or Path("out/league.json").stat().st_mode & 0o077 == 0


def test_a_result_of_version_1_that_no_longer_replays_is_played_again(old_league):
    for file in Path("out/pairings").iterdir():
        if (stored := json.loads(file.read_text()))["agents"].keys() == {"sharp", "gentle"}:
            file.write_text(json.dumps(stored | {"results": [-r for r in stored["results"]]}))
    assert (old_league(), old_league.played) == (round_robin(FIELD, **TERMS), [("sharp", "gentle")])


def test_nothing_public_shows_a_card_a_path_an_argument_or_the_seed(league, tmp_path):
    Path("bot.py").write_text(EXAMPLE.read_text().replace('"move": move', '"move": "big gin"'))
    Path("cut.safetensors").touch()
    cheat = f"exec={shlex.join([sys.executable, '-S', str(tmp_path / 'bot.py')])} --api-key SECRET"
    entrants = [*FIELD, cheat, "exec=KEY=SECRET ./bot", tmp_path / "cut.safetensors"]
    standings = league(entrants, seed=None)
    assert "Position" in standings.failed[cheat]
    [page] = Path("out/public").rglob("*")
    texts = Page(page).texts
    assert dict(zip(texts[-6::2], texts[-5::2], strict=True)) == {
        "bot.py": "It made an illegal move.",
        "a program": "It could not be loaded.",
        "cut.safetensors": "It could not be loaded.",
    }
    seed = json.loads(Path("out/league.json").read_text())["seed"]
    for secret in ("SECRET", tmp_path.name, sys.executable, "Position", str(seed)):
        assert secret not in page.read_text(encoding="utf-8")
    if sys.platform != "win32":
        assert [
            Path("out", name).stat().st_mode & 0o077 for name in ("league.json", "pairings")
        ] == [0, 0]


def test_a_folder_in_other_use_is_refused(league):
    Path("notes.txt").touch()
    for out in (".", "notes.txt"):
        with pytest.raises(InputError, match="not an empty folder"):
            league(out=out)
    with pytest.raises(InputError, match="Another process"):
        league(on_news=lambda _: league())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


def test_the_page_has_the_standings_and_names_stay_text(league):
    name, cheat = '"><script>alert(1)</script> & Zoë', "<img src>"
    standings = league(["gentle", f"{name}=sharp", f"{cheat}=exec='<b>'"], hands=60)
    page, best = Page("out/public/index.html"), standings.ratings[1]
    assert page.tags.isdisjoint({"script", "img", "b", "link", "src", "href"})
    first, last = (place for place, text in enumerate(page.texts) if text == name)
    interval = f"{best.ci95[0]:+.0f} to {best.ci95[1]:+.0f}"
    assert page.texts[first - 1 : first + 3] == ["1", name, f"{best.rating:+.0f}", interval]
    assert page.texts[last + 1 : last + 3] == ["–", f"{100 * standings.cross_table[1][0]:.1f}"]
    assert page.texts[-2:] == [cheat, "It could not be loaded."]
