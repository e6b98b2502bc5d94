import pytest

from gin_env import InputError
from gin_env.common.folders import ResumableFolder


def test_one_holder_at_a_time_and_a_new_job_needs_a_new_folder(tmp_path):
    folder = ResumableFolder(tmp_path / "a" / "b", "run")
    with folder.held(new=True):
        folder.manifest.write_text("{}")
        with pytest.raises(InputError, match="Another process is running the run"), folder.held():
            pass
    with pytest.raises(InputError, match="already holds a run"), folder.held(new=True):
        pass


@pytest.mark.parametrize("name", ["notes.txt", "inputs/mine.txt", "sweep.json"])
def test_a_folder_with_other_files_is_refused_untouched(tmp_path, name):
    (tmp_path / "inputs").mkdir()
    (tmp_path / name).write_text("mine")
    folder = ResumableFolder(tmp_path, "run", ["inputs", "inputs/*.safetensors"])
    with pytest.raises(InputError, match="not an empty folder"), folder.held():
        pass
    assert {*tmp_path.rglob("*")} == {tmp_path / "inputs", tmp_path / name}


def test_what_a_kill_left_is_cleared_and_nothing_else(tmp_path):
    for name in ("run.json.0123abcd.partial", ".gitkeep"):
        (tmp_path / name).touch()
    with (folder := ResumableFolder(tmp_path, "run")).held(new=True):
        folder.manifest.touch()
        (tmp_path / "mine.partial").touch()
    with folder.held():
        assert [each.name for each in tmp_path.glob("*.partial")] == ["mine.partial"]
