import sys
from types import SimpleNamespace
from unittest import mock

import pytest


@pytest.fixture(autouse=True, scope="session")
def no_compiling_ahead():
    """Its worker would come and go among those that tests count."""
    with mock.patch("gin_env.jit.ahead.available_cores", return_value=1):
        yield


@pytest.fixture
def gin(monkeypatch, capsys):
    """Run the `gin` command in this process. The result has `.code`, `.out` and `.err`."""
    from agents.networks import registry
    from gin_app.cli import main

    monkeypatch.setattr(registry, "_imported", [])  # A real command's `--import` ends with it.

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gin", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code, out=out, err=err)

    return run
