"""After `make setup`, nothing that a user does has to compile.

The checks run in a new process, as `python -m tests.gin_app.test_warm_up`, since they ask which
kernels a process has used. Whether those came from the cache makes no difference to that.
"""

import contextlib
import importlib
import io
import json
import os
import pkgutil
import shlex
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from gin_app import warm_up
from gin_app.cli import app
from gin_env.jit.compiler import Kernel

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled"),
]

ROOT = Path(__file__).parents[2]
# These serve `gin bench`, and the remaking of search's stored parts.
NOT_FOR_USERS = ("gin_app.benchmark", "train.fitting", "train.learning.belief")
SMALL = "--set steps=600 --set ranks=1 --set ppo.tables=16 --set evaluation.games=2"
SMALL += " --set evaluation.final_games=4"
# They differ from the warm-up's own, as a kernel compiles again for arguments of other types.
COMMANDS = [
    f"train quick --out a {SMALL}",
    f"train exploit --out b {SMALL}",
    f"train card-net --out c {SMALL}",
    f"train card-net --set start_from=c --set objective=move-values --out d {SMALL}",
    f"train mlp --set objective=imitate --set objective.teacher=sharp --out e {SMALL}",
    f"train quick --set start_from=champion-3 --out f {SMALL}",
    "onnx d --out d.onnx",
    "eval d.onnx --vs eaai-simple,champion-3 --games 2 --workers 1",
    "report steady --games 2 --out report.html",
    "eval a --vs random,level-2,champion-2 --hands 6 --workers 1 --rules oklahoma --record a.gin",
    "eval level-10 --vs patient --hands 2 --workers 1",
    "compare sharp champion --games 20 --workers 1",
    "tournament gentle steady champion --games 4 --workers 1",
    "export a.gin --out a.npz",
    f"export {shlex.quote(str(ROOT / 'tests/gin_env/records/version-2.gin'))} --out b.npz",
    "replay a.gin --game 3 --review",
    "analyse --hand 'As 2s 3s 7c 7d 7h 4d 5d 6d 9c 2h' --pile 'Kc 8s Qh' --cards --budget 500",
    "analyse --hand '5s 6s 7s 8c 8d 8h 2c 3c Ah 2d Kd' --pile 'Kc Kh' --they-took 9h --budget 500",
    "play --vs champion --seed 5",
    "stats",
]


def modules():
    for package in map(importlib.import_module, warm_up.PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not found.name.endswith("__main__") and found.name != "agents.sb3":
                yield importlib.import_module(found.name)


def name_of(kernel):
    return f"{kernel.py_func.__module__}.{kernel.__name__}"


def used():
    """Each kernel that Python has called so far, with the types of each call."""
    kernels = {each for m in modules() for each in vars(m).values() if isinstance(each, Kernel)}
    return {(name_of(each), types) for each in kernels for types in each.signatures}


def main():
    warm_up.main()
    warmed = used()
    callers = [each for each in modules() if each.__name__ not in NOT_FOR_USERS]
    called = {each for module in callers for each in warm_up.kernels_called_from_python(module)}
    missed = {name_of(each) for each in called if not each.signatures}
    sys.stdin = io.TextIOWrapper(io.BytesIO(b"h\np\nd\nh\ncards\nq\n"))
    with contextlib.redirect_stdout(sys.stderr):
        for line in COMMANDS:
            assert not app(shlex.split(line), standalone_mode=False), line
    late = [f"{name}{[str(each)[:30] for each in types]}" for name, types in used() - warmed]
    print(json.dumps({"called": len(called), "missed": sorted(missed), "late": sorted(late)}))


def python(folder, *arguments):
    settings = os.environ | {"PYTHONPATH": str(ROOT), "GIN_HOME": str(folder / "home")}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_the_warm_up_reaches_every_kernel_that_python_calls(tmp_path):
    found = json.loads(python(tmp_path, "-m", "tests.gin_app.test_warm_up").stdout)
    assert found.pop("called") > 50
    assert found == {"missed": [], "late": []}


AGAIN = """
from gin_app import warm_up
from gin_env.jit import announce_compiling
told = []
announce_compiling(told.append)
warm_up.main()
print(told)
"""


def test_all_that_it_compiles_is_kept_and_it_leaves_nothing_else(tmp_path):
    python(tmp_path, "-m", "gin_app.warm_up")
    assert python(tmp_path, "-c", AGAIN).stdout.strip() == "[]"
    assert not list(tmp_path.iterdir())


if __name__ == "__main__":
    main()
