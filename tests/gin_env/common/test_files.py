import errno
import os
import stat
import sys

import pytest

from gin_env.common import files
from gin_env.common.files import Draft, write_atomically


@pytest.fixture
def path(tmp_path):
    (tmp_path / "kept").write_bytes(b"old")
    return tmp_path / "kept"


def contents(path):
    return [each.read_bytes() for each in path.parent.iterdir()]


def test_a_draft_replaces_the_file_only_if_it_is_kept(path):
    with Draft(path) as draft:
        draft.write(b"new")
    assert contents(path) == [b"old"]
    with Draft(path) as draft:
        draft.write(b"ne")
        draft.write(b"w")
        assert path.read_bytes() == b"old"
        draft.keep()
    assert contents(path) == [b"new"]


def test_of_two_writers_at_once_the_later_wins_whole(path):
    with Draft(path) as draft:
        draft.write(b"slow ")
        write_atomically(path, b"quick, and longer")
        draft.write(b"one")
        draft.keep()
    assert contents(path) == [b"slow one"]


def test_a_full_disk_leaves_the_old_file_and_names_it(path, full_disk):
    with pytest.raises(OSError, match="No space") as caught:
        write_atomically(path, b"new")
    assert (caught.value.filename, contents(path)) == (str(path), [b"old"])


@pytest.fixture
def full_disk(monkeypatch):
    def fsync(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)


def hold_open(monkeypatch, times):
    """Refuse so many replacements, as Windows does while another program has the file open."""
    replace, refusals = os.replace, iter(range(times))

    def refuse(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(files, "RETRY_PAUSES", (0, 0))


def test_a_file_that_is_open_for_a_moment_is_replaced(path, monkeypatch):
    hold_open(monkeypatch, 2)
    write_atomically(path, b"new")
    assert contents(path) == [b"new"]


def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(path, monkeypatch):
    hold_open(monkeypatch, 3)
    with pytest.raises(PermissionError, match=r"another program may have it open.*kept"):
        write_atomically(path, b"new")
    assert contents(path) == [b"old"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes.")
def test_a_private_file_stays_private(path):
    path.chmod(0o600)
    write_atomically(path, b"new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_longest_name_can_be_written(tmp_path):
    write_atomically(path := tmp_path / ("n" * 255), b"new")
    assert contents(path) == [b"new"]
