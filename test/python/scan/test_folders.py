"""The walk through folders that `check` and `scan` share."""

import os

import pytest
from triton_hcu_fix._support import folders
from triton_hcu_fix._support.errors import InputError


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("top/b.py", "top/z/a.py", "top/z/data/c.txt", "outside/d.py"):
        os.makedirs(os.path.dirname(name), exist_ok=True)
        (tmp_path / name).touch()


def found(*exclude):
    return [os.path.join(each.path, name) for each in folders.walk("top", exclude) for name in each.files]


def test_links_are_followed_and_each_folder_is_walked_once_under_its_own_name():
    for name, target in {"a": "z", "out": "../outside", "z/loop": "..", "gone": "x", "self": "self"}.items():
        os.symlink(target, f"top/{name}")
    os.mkfifo("top/pipe.py")
    assert found() == ["top/b.py", "top/gone", "top/self", "top/z/a.py", "top/z/data/c.txt", "top/out/d.py"]


@pytest.mark.parametrize("glob", ["data", "data/", "z/data", "./top/z/data/*", "*.txt", "{cwd}/top/z/data"])
def test_a_glob_matches_the_end_of_a_path(glob):
    assert found(glob.format(cwd=os.getcwd())) == ["top/b.py", "top/z/a.py"]


def test_a_folder_that_cannot_be_listed_says_why():
    assert list(folders.walk("missing")) == [folders.Folder("missing", [], "No such file or directory")]


@pytest.mark.parametrize("glob", ["", "."])
def test_an_empty_glob_is_refused(glob):
    with pytest.raises(InputError, match="--exclude needs a pattern"):
        folders.glob(glob)
