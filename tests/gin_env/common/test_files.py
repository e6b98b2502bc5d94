import contextlib
import errno
import os
import stat
import sys

import pytest

from gin_env import InputError
from gin_env.common import files
from gin_env.common.files import atomic_file, contains, output_path, user_path, write_atomically


@pytest.fixture
def path(tmp_path):
    (tmp_path / "kept").write_bytes(b"old")
    return tmp_path / "kept"


def contents(path):
    return [each.read_bytes() for each in path.parent.iterdir()]


def test_the_old_file_stays_until_the_new_one_is_whole(path):
    with contextlib.suppress(KeyboardInterrupt), atomic_file(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert contents(path) == [b"old"]
    with atomic_file(path) as file:
        file.write(b"new")
        assert path.read_bytes() == b"old"
    assert contents(path) == [b"new"]


def test_of_two_writers_at_once_the_later_wins_whole(path):
    with atomic_file(path) as file:
        file.write(b"slow ")
        write_atomically(path, b"quick, and longer")
        file.write(b"one")
    assert contents(path) == [b"slow one"]


def test_a_command_replaces_only_its_own_file_unless_told_to(path):
    with pytest.raises(InputError, match=r"kept exists.*--overwrite"):
        output_path(path, is_ours=contains(b"ours"))
    assert output_path(path, is_ours=contains(b"ld")) == output_path(path, overwrite=True) == path
    for nowhere in (path.parent, path.parent / "no" / "file"):
        with pytest.raises(InputError, match="Cannot write"):
            output_path(nowhere, overwrite=True)


def test_a_tilde_is_the_home_folder_unless_it_only_starts_a_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert output_path("~/new") == tmp_path / "new"
    assert user_path("~$games.gin").name == "~$games.gin"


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
    replace, refusals = os.rename, iter(range(times))

    def refuse(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, refuse)
    monkeypatch.setattr(files, "RETRY_PAUSES", (0, 0))


def test_a_file_that_is_open_for_a_moment_is_replaced(path, monkeypatch):
    hold_open(monkeypatch, 2)
    write_atomically(path, b"new")
    assert contents(path) == [b"new"]


def test_a_file_that_stays_open_is_kept_and_named(path, monkeypatch):
    hold_open(monkeypatch, 3)
    with pytest.raises(PermissionError, match=r"denied.*kept"):
        write_atomically(path, b"new")
    assert contents(path) == [b"old"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes.")
def test_a_private_file_stays_private(path):
    path.chmod(0o600)
    write_atomically(path, b"new")
    write_atomically(new := path.with_name("new"), b"new", private=True)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, new)] == [0o600, 0o600]


def test_the_longest_name_can_be_written(tmp_path):
    write_atomically(path := tmp_path / ("n" * 255), b"new")
    assert contents(path) == [b"new"]
