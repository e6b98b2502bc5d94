"""The manual's code runs, its commands parse, its links lead somewhere and its layouts are true."""

import io
import re
import shlex
import sys
from pathlib import Path

import pytest
import typer.main

from agents import features
from gin_app.cli import app
from gin_env import observation_layout

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SAVED_AS = re.compile(r"# (\w+\.py)\n")  # The first line of a block that the reader saves.
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
GIN = re.compile(r"(?m)(?:^|&&|[|;]) *(?:\$ )?(?:\w+=\S+ )*(?:\S*/)?gin (.*?)(?=$|&&|[|;>])")
SHELLS = ("", "sh", "bash", "shell", "console")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(text, languages):
    """Each fenced block's first line number and its code."""
    for match in FENCE.finditer(text):
        indent, language, code = match.groups()
        if language in languages:
            yield text.count("\n", 0, match.start(3)) + 1, re.sub(f"(?m)^{indent}", "", code)


def gin_commands(text):
    """The arguments of each `gin ...` in the shell blocks, up to a pipe, redirection or comment."""
    for _, code in blocks(text, SHELLS):
        for rest in GIN.findall(code.replace("\\\n", " ")):
            yield shlex.split(rest, comments=True)


def without_imports(arguments):
    return without_imports(arguments[2:]) if arguments[0] == "--import" else arguments


def parse(arguments):
    """Raise an error if `gin` would refuse these arguments. Nothing is run."""
    name, *rest = without_imports(arguments)
    typer.main.get_command(app).commands[name].make_context(name, rest)


def with_any(find):
    pages = [page for page in PAGES if list(find(page.read_text(encoding="utf-8")))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def typed_python(text):
    return [(line, code) for line, code in blocks(text, ["python"]) if not SAVED_AS.match(code)]


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIN_HOME", str(tmp_path / "home"))


@pytest.fixture
def follow(gin, empty_folder, monkeypatch):
    """Save a page's files and run its commands, and give what each printed."""

    def run(page, typing, **more_options):
        text, printed = (ROOT / "docs" / page).read_text(encoding="utf-8"), {}
        for _, code in blocks(text, ["python"]):
            Path(SAVED_AS.match(code)[1]).write_text(code)
        for arguments in gin_commands(text):
            name = without_imports(arguments)[0]
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typing.encode())))
            done = gin(*arguments, *more_options.get(name, "").split())
            assert done.code == 0, done.err
            printed[name] = done.out
        return printed

    return run


def test_the_researchers_first_page_ends_with_a_comparison(follow):
    tiny = "--set steps=500 --set ranks=1 --set ppo.tables=8"
    tiny += " --set evaluation.games=2 --set evaluation.final_games=2"
    sizes = {"train": tiny, "eval": "--games 2", "sweep": f"{tiny} --seeds 2 --workers 1"}
    printed = follow("start-research.md", typing="q\n", **sizes)
    assert re.search(r"(?s)sharp +\d.*champion +\d", printed["eval"])
    assert re.search(r"objective=reinforce +2 ", printed["sweep"])


def test_the_players_first_page_ends_with_advice(follow):
    printed = follow("start-playing.md", typing="?\nq\n", analyse="--budget 2000")
    assert "Level 3" in printed["play"]
    assert "Draw from the stock" in printed["play"]
    assert re.search(r"Throw K. +[\d.]+%", printed["analyse"])


def test_the_written_game_replays(gin, empty_folder):
    ((_, record),) = blocks((ROOT / "docs/records.md").read_text(encoding="utf-8"), ["text"])
    Path("club.gin").write_text(record)
    assert gin("replay", "club.gin").code == 0


@with_any(typed_python)
def test_the_python_runs(page, empty_folder):
    """A page's blocks run in order and share their names, as a reader would type them."""
    names = {"__name__": "__main__"}
    for line, code in typed_python(page.read_text(encoding="utf-8")):
        exec(compile("\n" * (line - 1) + code, page, "exec"), names)


@with_any(gin_commands)
def test_the_gin_commands_parse(page):
    for arguments in gin_commands(page.read_text(encoding="utf-8")):
        if not {"--help", "--version"} & set(arguments):
            parse(arguments)


def test_a_wrong_command_would_be_caught():
    text = "```sh\n$ .venv/bin/gin eval sharp \\\n  --gmes 9 | head  # Hm.\ncd x && gin evel\n```"
    misspelt_option, misspelt_command = gin_commands(text)
    with pytest.raises(Exception, match=r"No such option.*--gmes"):
        parse(misspelt_option)
    with pytest.raises(KeyError, match="evel"):
        parse(misspelt_command)


@each_page
def test_the_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("package", ["gin_env", "agents", "train", "gin_app"])
def test_the_architecture_names_every_part_of(package):
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    tree = re.search(rf"(?m)^{package}/ .*\n((?:  .*\n)+)", text)[1]
    names = " ".join(line.strip().partition("  ")[0] for line in tree.splitlines())
    named = names.replace("/", "").split()
    parts = {path.relative_to(ROOT / package).parts[0] for path in (ROOT / package).rglob("*.py")}
    assert set(named) == parts - {"__init__.py", "__main__.py"}


def documented_layout(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (\d+)-?(\d*) \| `(\w+)`", text)
    return {part: slice(int(first), int(last or first) + 1) for first, last, part in rows}


def test_the_observations_layout_is_as_documented():
    assert documented_layout("env.md") == observation_layout()


def test_the_features_layout_is_as_documented():
    parts = documented_layout("one-seat.md")
    names = {"opponent_holds": "they_hold", "scores": "my_score"}
    starts = [getattr(features, f"_{names.get(part, part).upper()}") for part in parts]
    assert list(parts.values()) == list(map(slice, starts, [*starts[1:], features.FEATURES]))
