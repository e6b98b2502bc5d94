"""The manual's code runs, its commands parse, its links lead somewhere and its layouts are true."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

from agents.envs import solver_features
from gin_app.cli import app
from gin_env import observation_layout

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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


def parse(arguments):
    """Raise an error if `gin` would refuse these arguments. Nothing is run."""
    while arguments[0] == "--import":
        arguments = arguments[2:]
    name, *rest = arguments
    typer.main.get_command(app).commands[name].make_context(name, rest)


def with_any(find):
    pages = [page for page in PAGES if list(find(page.read_text(encoding="utf-8")))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@with_any(lambda text: blocks(text, ["python"]))
def test_the_python_runs(page, tmp_path, monkeypatch):
    """A page's blocks run in order and share their names, as a reader would type them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIN_HOME", str(tmp_path / "home"))
    names = {"__name__": "__main__"}
    for line, code in blocks(page.read_text(encoding="utf-8"), ["python"]):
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


def documented_layout(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (\d+)-?(\d*) \| `(\w+)` \|", text)
    return {part: slice(int(first), int(last or first) + 1) for first, last, part in rows}


def test_the_observations_layout_is_as_documented():
    assert documented_layout("env.md") == observation_layout(1)


def test_the_features_layout_is_as_documented():
    parts = documented_layout("one-seat.md")
    names = {"opponent_holds": "they_hold", "scores": "my_score"}
    starts = [getattr(solver_features, f"_{names.get(part, part).upper()}") for part in parts]
    assert list(parts.values()) == list(map(slice, starts, [*starts[1:], solver_features.FEATURES]))
