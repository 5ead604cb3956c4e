"""Finds case files. It runs none, since a folder may hold scripts too."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._support import folders, kernel_file
from .._support.errors import InputError

_HIDDEN = (".*", "_*")


class Found(NamedTuple):
    cases: list[str]
    #: The Python files in a folder that are not cases.
    others: list[str]


def built_in(package: object, *names: str) -> list[str]:
    """The paths of a package's cases: these, or all of its `NAMES`."""
    folder = os.path.dirname(vars(package)["__file__"])
    return [os.path.join(folder, f"{name}.py") for name in names or vars(package)["NAMES"]]


def find(paths: Sequence[str]) -> Found:
    """Each file that is named, and the cases in each folder."""
    found = Found([], [])
    for path in paths:
        if not os.path.isdir(path):
            found.cases.append(path)
            continue
        before = len(found.cases)
        for file in _python_files(path):
            (found.cases if _is_case(file) else found.others).append(file)
        if len(found.cases) == before:
            raise InputError(f"{path} holds no case: no Python file in it or below it defines KERNEL")
    return found


def is_named_as_wrong(path: str) -> bool:
    return any(os.path.basename(each).startswith("userbug_") for each in (path, os.path.realpath(path)))


def _python_files(root: str) -> Iterator[str]:
    for folder in folders.walk(root, _HIDDEN):
        if folder.failure:
            raise InputError(f"cannot read {folder.path}: {folder.failure}")
        yield from (os.path.join(folder.path, name) for name in folder.files if name.lower().endswith(".py"))


def _is_case(path: str) -> bool:
    """A case in which KERNEL is misspelt counts too, so that it gets an error and is not passed over."""
    names = set(kernel_file.read(path).co_names)
    return "KERNEL" in names or {"GRID", "NUM_WARPS"} <= names
