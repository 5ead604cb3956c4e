"""What the commands share: the child process and the loader of kernel files."""

import os
import sys

import pytest
import support
from triton_hcu_fix._support import child, kernel_file
from triton_hcu_fix._support.errors import InputError


def test_a_child_that_dies_is_explained_and_the_next_call_gets_a_new_one():
    with child.Child() as python:
        first = python.call(os.getpid)
        with pytest.raises(child.Lost, match=r"died \(Aborted\)"):
            python.call(os.abort)
        with pytest.raises(child.Lost, match="exited with 1"):
            python.call(int, "no number")
        assert python.last_words().startswith("ValueError: invalid literal")
        assert python.call(os.getpid) not in (first, os.getpid())


def test_diagnostics_are_those_of_the_latest_call_however_long():
    with child.Child() as python:
        python.call(os.write, 2, b"error: old\n" * 1000)
        python.call(os.write, 2, b"note\nerror: new\n" + b"x\n" * (1 << 21) + b"the end\n")
        assert python.diagnostics()[0] == "note"
        assert (python.native_error(), python.last_words()) == ("error: new", "the end")


def test_a_prelude_runs_in_the_childs_environment():
    prelude = "import os; os.environ['SEEN'] = os.environ['GIVEN'] * 2"
    with child.Child(environment={"GIVEN": "{x}"}, prelude=prelude) as python:
        assert python.call(os.getenv, "SEEN") == "{x}{x}"


def test_two_files_of_one_name_are_two_modules_and_hide_no_other(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "os.py").write_text(f"NAME = {folder!r}", encoding="utf-8-sig")
    first, second = (support.load_file(tmp_path / folder / "os.py") for folder in ("a", "b"))
    assert (first.NAME, second.NAME) == ("a", "b") and sys.modules["os"] is os


def test_what_is_no_python_file_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "deep.py").write_text("-" * 100_000 + "1")
    for name, cause in (("pipe", "this is a pipe"), ("", "Is a directory"), ("deep.py", "not valid Python")):
        with pytest.raises(InputError, match=cause):
            kernel_file.read(str(tmp_path / name))
