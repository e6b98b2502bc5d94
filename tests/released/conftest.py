import json
import shutil
import sys
from collections.abc import Mapping
from importlib.metadata import entry_points

import pytest


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    """Each test has a folder of its own, and none touches a person's saves."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIN_HOME", str(tmp_path / "home"))


@pytest.fixture
def stored(request, tmp_path):
    """Copy a file or folder of the test's release into the current folder, and give its name."""

    def copy(name):
        source = request.path.parent / "stored" / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / name)
        return name

    return copy


@pytest.fixture
def gin(monkeypatch, capfd):
    """Run the `gin` command in this process, check its exit code, and give its output."""
    (command,) = entry_points(group="console_scripts", name="gin")

    def run(line, code=0):
        monkeypatch.setattr(sys, "argv", ["gin", *line.split()])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            sys.exit(command.load()())
        out, err = capfd.readouterr()
        assert (stopped.value.code or 0) == code, err
        return out

    return run


@pytest.fixture
def expected(request):
    """What the release answered in this test."""
    file = request.path.parent / "expected" / f"{request.path.stem.removeprefix('test_')}.json"
    return json.loads(file.read_text(encoding="utf-8"))[request.node.name]


@pytest.fixture
def as_released(expected):
    """Assert that a value holds all that the release's did. It may hold more keys or fields."""
    return lambda value: _compare(value, expected, "value")


def _compare(value, released, where):
    if isinstance(released, dict):
        for key, part in released.items():
            found = value[key] if isinstance(value, Mapping) else getattr(value, key)
            _compare(found, part, f"{where}.{key}")
    elif isinstance(released, list):
        assert len(value) == len(released), where
        for index, part in enumerate(released):
            _compare(value[index], part, f"{where}[{index}]")
    elif isinstance(released, float):
        assert value == pytest.approx(released, rel=1e-5, abs=1e-6), where
    else:
        assert value == released, where
