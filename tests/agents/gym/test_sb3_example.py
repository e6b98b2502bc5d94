import runpy
import sys
from pathlib import Path

import pytest

import agents

EXAMPLE = Path(__file__).parents[3] / "examples/maskable_ppo.py"


@pytest.mark.slow
def test_the_example_learns_and_leaves_one_onnx_file_that_plays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, "5e4"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    (file,) = tmp_path.iterdir()
    assert file.name == "maskable_ppo.onnx"
    # Random play wins almost none of these hands.
    assert agents.evaluate(file, "gentle", hands=200, workers=1).win_rate > 0.4
