"""The compile cache, tried on a package of a few lines so that the engine is not compiled."""

import errno
import importlib
import itertools
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
import threading

import numba
import numpy as np
import pytest
from filelock import FileLock
from numba.core import event
from numba.core.bytecode import FunctionIdentity

from gin_env.jit import ahead, announce_compiling, kernel
from gin_env.jit.compiler import Library

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

HEADER = f"""
import enum, typing
import numba.extending
import numpy as np
from {kernel.__module__} import kernel
"""
SCORING = """
BONUS = 25

@kernel
def doubled(points):
    return 2 * points

def describe():
    return "plain Python"
"""


class Toy:
    """A package whose `toy.game.score` is a kernel."""

    def __init__(self, folder):
        self.source, self.cache = folder / "source", folder / "cache"
        self.write("__init__", "")
        self.write("core/__init__", "from .scoring import BONUS, doubled")
        self.write("core/scoring", SCORING)
        self.define("doubled(points) + BONUS", "from toy.core.scoring import BONUS, doubled")

    def write(self, module, text):
        path = self.source / "toy" / f"{module}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEADER + textwrap.dedent(text), encoding="utf-8")

    def define(self, result, imports):
        self.write("game", f"{imports}\n@kernel\ndef score(points):\n    return {result}")

    def edit(self, module, old, new):
        path = self.source / "toy" / f"{module}.py"
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def start(self):
        """`toy.game`, as a new process would find it."""
        self.forget()
        importlib.invalidate_caches()
        return importlib.import_module("toy.game")

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    def run(self, points=1):
        score = self.start().score
        return score(points), "compiled" if score.stats.cache_misses else "loaded"


@pytest.fixture
def toy(tmp_path, monkeypatch):
    toy = Toy(tmp_path)
    monkeypatch.syspath_prepend(toy.source)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # It misses edits within a second.
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(toy.cache))
    yield toy
    toy.forget()


@pytest.mark.parametrize(
    ("imports", "prefix"),
    [
        ("from toy.core.scoring import BONUS, doubled", ""),
        ("from .core.scoring import BONUS, doubled", ""),
        ("from toy.core.scoring import *", ""),
        ("from toy.core import BONUS, doubled", ""),
        ("from .core import scoring as rules", "rules."),
        ("import toy.core.scoring", "toy.core.scoring."),
    ],
)
def test_an_edit_to_an_imported_kernel_or_constant_is_noticed(toy, imports, prefix):
    toy.define(f"{prefix}doubled(points) + {prefix}BONUS", imports)
    assert [toy.run(), toy.run()] == [(27, "compiled"), (27, "loaded")]
    toy.edit("core/scoring", "2 * points", "3 * points")
    assert toy.run() == (28, "compiled")
    toy.edit("core/scoring", "BONUS = 25", "BONUS = 31")
    assert toy.run() == (34, "compiled")


OVERLOADED = """
from toy.core.scoring import BONUS
def thing(): ...
numba.extending.overload(thing)(lambda: lambda: BONUS - 24)
"""


@pytest.mark.parametrize(
    ("definition", "result", "old", "new"),
    [
        ("thing = np.ones(5000, np.int64); thing[2500] = 1", "thing[2500]", "] = 1", "] = 2"),
        ("thing = ((0, 1), (0, 0))", "thing[0][1]", "(0, 1)", "(0, 2)"),
        ("class thing(enum.IntEnum): GIN = 1", "thing.GIN.value", "= 1", "= 2"),
        ("thing = kernel(lambda bonus=1: bonus)", "thing()", "=1", "=2"),
        ("thing = (lambda n: kernel(lambda: n))(1)", "thing()", "(1)", "(2)"),
        ("N = 1; last = kernel(lambda: N); thing = kernel(lambda: last())", "thing()", "1", "2"),
        ("thing = 1", "(lambda: thing)()", "1", "2"),
        (OVERLOADED, "thing()", "24", "23"),
    ],
    ids=["array", "tuple", "enum", "default", "closure", "far", "inner function", "overload"],
)
def test_an_edit_to_any_kind_of_value_is_noticed(toy, definition, result, old, new):
    toy.write("things", definition)
    toy.define(result, "from toy.things import thing")
    assert [toy.run(), toy.run()] == [(1, "compiled"), (1, "loaded")]
    toy.edit("things", old, new)
    assert toy.run() == (2, "compiled")


def test_an_edit_to_a_constant_that_an_overload_imports_is_noticed(toy):
    toy.write("things", OVERLOADED)
    toy.define("thing()", "from toy.things import thing")
    assert toy.run() == (1, "compiled")
    toy.edit("core/scoring", "BONUS = 25", "BONUS = 31")
    assert toy.run() == (7, "compiled")


def test_a_new_order_of_an_arguments_fields_is_noticed(toy):
    for fields in ("mine yours", "yours mine"):
        pair = f"import collections\nPair = collections.namedtuple('Pair', '{fields}')"
        toy.define("points.mine", pair)
        game = toy.start()
        assert game.score(game.Pair(mine=1, yours=2)) == 1


def test_an_edit_to_plain_python_compiles_nothing(toy):
    toy.run()
    toy.edit("core/scoring", "plain Python", "other words")
    toy.edit("core/scoring", "BONUS = 25", "# Every line below moves.\nUNUSED = 1\nBONUS = 25")
    toy.edit("game", "@kernel", "import json\n@kernel")
    assert toy.run() == (27, "loaded")


def test_unchecked_code_is_not_loaded_when_bounds_are_checked(toy, monkeypatch):
    toy.run()
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert toy.run() == (27, "compiled")


def test_a_kernel_that_only_kernels_call_is_kept_and_has_no_machine_code(toy):
    toy.run()
    toy.edit("game", "+ BONUS", "- BONUS")
    game = toy.start()
    assert game.score(1) == -23
    assert game.doubled.callee.stats.cache_hits
    assert not game.doubled.callee.stats.cache_misses
    assert not game.doubled.signatures
    assert game.doubled(4) == 8


def test_a_users_own_numba_code_compiles_as_usual_and_may_call_a_kernel(toy):
    toy.define("min(doubled(points), BONUS)", "from toy.core.scoring import BONUS, doubled")
    score = toy.start().score
    assert score(1) == 2
    own = numba.njit(lambda size: np.ones(min(size, 3)) * score(size))
    assert own(20).tolist() == [25, 25, 25]
    assert not isinstance(own.overloads[own.signatures[0]].library, Library)


TWINS = """
def up(x): ...
def down(x): ...
numba.extending.overload(up)(lambda x: lambda x: x + 1)
numba.extending.overload(down)(lambda x: lambda x: x - 1)
"""


def test_namesakes_that_were_compiled_in_two_processes_are_told_apart(toy, monkeypatch):
    """Numba numbers the functions that it compiles, from 1 in each process."""
    toy.write(
        "things", TWINS + "more, less = kernel(lambda x: up(x)), kernel(lambda x: 0 + down(x))"
    )
    for result in ("more(points)", "less(points)", "10 * more(points) + less(points)"):
        monkeypatch.setattr(FunctionIdentity, "_unique_ids", itertools.count(1))
        toy.define(result, "from toy.things import less, more")
        found, _ = toy.run(5)
    assert found == 64


@pytest.fixture
def announced(monkeypatch):
    """Start a command afresh. The result is the list of what it will say about compiling."""
    monkeypatch.setitem(event._registered, "numba:compile", [])

    def start():
        told = []
        announce_compiling(told.append)
        return told

    return start


def test_compiling_is_announced_once_and_only_when_a_kernel_is_compiled(toy, announced):
    told = announced()
    assert numba.njit(lambda: 1)() == 1
    assert told == []
    toy.run()
    (message,) = told
    assert "They are kept" in message
    told = announced()
    assert (toy.run(), told) == ((27, "loaded"), [])


def test_the_announcement_says_when_nothing_can_be_kept(toy, announced):
    toy.cache.write_text("A file stands where the folder should be.")
    told = announced()
    assert toy.run() == (27, "compiled")
    assert f"cannot be kept, because {toy.cache}" in told[0]


JOB = """
def job():
    from toy.game import score
    score(0.5)
"""


@pytest.fixture
def after_compiling_ahead(toy, monkeypatch):
    """Run the toy with a job that scores a float. The result says if that kernel is then cached."""
    monkeypatch.setitem(event._registered, "numba:compile", [])
    toy.write("ahead", JOB)

    def run(cores):
        monkeypatch.setattr(ahead, "available_cores", lambda: cores)
        game = toy.start()
        ahead.compile_ahead(importlib.import_module("toy.ahead").job)
        assert game.score(1) == 27
        for thread in threading.enumerate():
            if thread.name == "compiling":
                thread.join()
        return toy.run(0.5)[1] == "loaded"

    return run


@pytest.mark.parametrize("cores", [1, 2])
def test_a_second_core_compiles_ahead(after_compiling_ahead, cores):
    assert after_compiling_ahead(cores) == (cores > 1)


def test_no_worker_compiles_ahead_while_the_cache_has_all_that_is_needed(
    toy, after_compiling_ahead
):
    toy.run()
    assert not after_compiling_ahead(2)


def test_only_one_process_compiles_ahead(toy, after_compiling_ahead):
    with FileLock(toy.cache / "job.lock"):
        assert not after_compiling_ahead(2)


def test_a_kernel_survives_pickling(toy):
    score = toy.start().score
    assert pickle.loads(pickle.dumps(score)) is score


def flip_a_byte(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda d: d[: len(d) // 2], flip_a_byte])
def test_a_damaged_entry_is_a_miss_and_is_replaced(toy, pattern, damage):
    toy.run()
    for path in toy.cache.rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert [toy.run(), toy.run()] == [(27, "compiled"), (27, "loaded")]


@pytest.mark.parametrize("last", ["*.nbi", "*.nbc"])
def test_two_first_runs_at_once_leave_no_wrong_entry(toy, tmp_path, last):
    """Each finds the cache empty and compiles for its own types, and their writes interleave."""
    toy.run(1)
    first = toy.cache.rename(tmp_path / "first")
    toy.run(0.25)
    for path in first.rglob("*.nb?"):
        target = toy.cache / path.relative_to(first)
        if path.match(last) or not target.exists():
            shutil.copy(path, target)
    assert [toy.run(1), toy.run(0.25)] == [(27, "loaded"), (25.5, "loaded")]


def test_a_full_disk_costs_only_the_compiling(toy, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert toy.run() == (27, "compiled")
    assert not [path for path in toy.cache.rglob("*") if path.is_file()]


# Permissions do not bind root, so the process refuses its own writes to the cache.
READ_ONLY_RUN = """
import os, sys

def refuse(event, arguments):
    writes = event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and str(arguments[0]).startswith(os.environ["NUMBA_CACHE_DIR"]):
        raise PermissionError(arguments[0])

sys.addaudithook(refuse)
from toy.game import score
print(score(1), len(score.stats.cache_misses), score(0.25), len(score.stats.cache_misses))
"""


def test_another_process_uses_a_read_only_cache_and_leaves_nothing_behind(toy, tmp_path):
    toy.run()
    filled = set(toy.cache.rglob("*"))
    elsewhere = shutil.copytree(toy.source, tmp_path / "another copy")
    (temporary := tmp_path / "temporary").mkdir()
    paths = {"TMPDIR": str(temporary), "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output(
        [sys.executable, "-c", READ_ONLY_RUN], cwd=elsewhere, env=os.environ | paths, text=True
    )
    assert output.split() == ["27", "0", "25.5", "1"]
    assert set(toy.cache.rglob("*")) == filled
    assert not list(temporary.iterdir())
