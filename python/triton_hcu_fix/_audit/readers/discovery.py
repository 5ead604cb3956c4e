"""Finds compiled kernels on disk."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._support import folders
from .text import starts_as_kernel

ASSEMBLY_SUFFIX = ".amdgcn"
_CODE_SUFFIXES = (".llir", ".ll", ASSEMBLY_SUFFIX)
_BINARY_SUFFIXES = (".hsaco", ".cubin", ".hgbin", ".mcfatbin")
#: What else caches hold. A file with any other name is opened, in case it is a renamed kernel.
_OTHER_SUFFIXES = (
    *(".json", ".source", ".ttir", ".ttgir", ".glir", ".mlir", ".ptx", ".sass"),
    *(".so", ".o", ".py", ".pyc", ".cpp", ".h", ".lock", ".best_config", ".md"),
)


class Input(NamedTuple):
    #: Where the bytes are. None for standard input.
    path: str | None
    #: What reports call it.
    artifact: str
    #: It is a kernel that can be launched, and none of its readable forms lies beside it.
    is_binary: bool = False


def _in_folder(folder: folders.Folder) -> Iterator[Input]:
    """Assembly counts only where its IR is missing, and a binary only where both are."""
    for name in folder.files:
        path = os.path.join(folder.path, name)
        stem, suffix = os.path.splitext(path)
        if suffix in _BINARY_SUFFIXES:
            if not _has_beside(stem, _CODE_SUFFIXES):
                yield Input(path, path, is_binary=True)
        elif suffix.lower() in _CODE_SUFFIXES:
            if suffix != ASSEMBLY_SUFFIX or not _has_beside(stem, (".llir",)):
                yield Input(path, path)
        elif suffix not in _OTHER_SUFFIXES and starts_as_kernel(path):
            yield Input(path, path)


def _has_beside(stem: str, suffixes: Iterable[str]) -> bool:
    """One that is excluded counts too: to leave out a kernel's IR is to leave out the kernel."""
    return any(os.path.isfile(stem + suffix) for suffix in suffixes)


def walk(directory: str, exclude: Sequence[str] = ()) -> Iterator[Input]:
    """The kernels under a directory. A folder that cannot be listed counts: reading it gives the cause."""
    for folder in folders.walk(directory, exclude):
        yield from [Input(folder.path, folder.path)] if folder.failure else _in_folder(folder)


def inputs(paths: Iterable[str], exclude: Sequence[str] = ()) -> Iterator[Input]:
    """For the paths that a user gives. `-` is standard input."""
    for path in paths:
        if path == "-":
            yield Input(None, "<stdin>")
        elif os.path.isdir(path):
            yield from walk(path, exclude)
        else:
            yield Input(path, path)
