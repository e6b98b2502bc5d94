"""The fixtures of the folder above, over this folder's files."""

import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    def copy(name):
        source = HERE / "stored" / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / name)
        return name

    return copy


@pytest.fixture
def expected(request):
    file = HERE / "expected" / f"{request.path.stem.removeprefix('test_')}.json"
    return json.loads(file.read_text(encoding="utf-8"))[request.node.name]


@pytest.fixture
def shaped_as_released(expected):
    """Assert that JSON has each key that the release's had, with a value of its kind or null."""

    def check(value):
        found = outline(value)
        for path, kind in expected.items():
            if kind is None:  # It was null or empty, and may now hold anything.
                assert any(f"{each}/".startswith(f"{path}/") for each in found), path
            else:
                assert found[path] in (kind, None), path

    return check


def outline(value, path=""):
    if isinstance(value, dict | list) and value:
        parts = value.items() if isinstance(value, dict) else (("*", part) for part in value)
        found = {}
        for key, part in parts:
            for inner, kind in outline(part, f"{path}/{key}").items():
                found[inner] = found.get(inner) or kind
        return found
    return {path: {bool: "bool", int: "number", float: "number", str: "text"}.get(type(value))}
