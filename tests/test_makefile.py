"""What `make setup` does, with a stand-in for pip so that nothing is downloaded."""

import http.server
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    script(tmp_path / ".venv/bin/python", f'exec "{sys.executable}" "$@"')
    return tmp_path


def make(clone, *arguments):
    command = ["make", "setup", *arguments]
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=clone, env=environment, capture_output=True, text=True)


def installs(clone, *arguments):
    done = make(clone, "--silent", "INSTALL=echo pip", "WARM=", *arguments)
    assert done.returncode == 0, done.stderr
    return [line for line in done.stdout.splitlines() if line.startswith("pip ")]


def test_the_cpu_index_is_tried_first_unless_it_is_turned_off(clone):
    plan = make(clone, "-n").stdout
    assert plan.index("/whl/cpu torch") < plan.index("--editable .")
    assert plan.index("--editable .") < plan.index("gin_app.warm_up")
    plan = make(clone, "-n", "TORCH_INDEX=").stdout
    assert "--editable ." in plan
    assert "torch" not in plan


def test_the_champions_recipe_goes_on_from_the_stage_that_it_had_reached(clone):
    def stages():
        plan = make(clone, "-n", "champion").stdout.splitlines()
        return [line.split()[2] for line in plan if "gin train" in line]

    assert stages() == ["champion", "improve", "improve"]
    (clone / "runs/champion-imitation").mkdir(parents=True)
    (clone / "runs/champion-imitation/run.json").touch()
    assert stages() == ["--resume", "improve", "improve"]


def test_torch_comes_from_an_index_that_answers(clone, monkeypatch):
    (clone / "torch").mkdir()
    monkeypatch.chdir(clone)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        index = f"http://127.0.0.1:{server.server_port}"
        assert installs(clone, f"TORCH_INDEX={index}") == [
            f"pip --no-deps --index-url {index} torch",
            "pip --editable .",
        ]


@pytest.mark.slow
def test_the_plain_install_follows_an_index_that_never_answers(clone):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        index = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert installs(clone, f"TORCH_INDEX={index}") == ["pip --editable ."]


def old_python(path):
    pretend = "import sys; sys.version_info = (3, 10, 0)"
    script(path, f'exec "{sys.executable}" -c "{pretend}; $2"')


def test_too_old_a_python_is_refused_and_makes_nothing(clone):
    shutil.rmtree(clone / ".venv")
    old_python(clone / "old")
    done = make(clone, "TORCH_INDEX=", "PYTHON=./old")
    assert done.returncode != 0
    assert "needs Python 3.11 to 3.14" in done.stderr
    assert not (clone / ".venv").exists()


@pytest.mark.slow
def test_an_environment_of_too_old_a_python_is_made_again(clone):
    old_python(clone / ".venv/bin/python")
    assert installs(clone, "TORCH_INDEX=", f"PYTHON={sys.executable}") == ["pip --editable ."]
    assert (clone / ".venv/pyvenv.cfg").exists()
