"""Finds compiled kernels on disk."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from .text import starts_as_kernel

_IR_SUFFIXES = (".llir", ".ll")
ASSEMBLY_SUFFIX = ".amdgcn"
#: What else caches hold. A file with any other name is opened, in case it is a renamed kernel.
_OTHER_SUFFIXES = (
    *(".json", ".source", ".ttir", ".ttgir", ".glir", ".mlir", ".ptx", ".sass", ".cubin", ".hsaco", ".hgbin"),
    *(".mcfatbin", ".so", ".o", ".py", ".pyc", ".cpp", ".h", ".lock", ".best_config", ".md"),
)


class Input(NamedTuple):
    #: Where the bytes are. None for standard input.
    path: str | None
    #: What reports call it.
    artifact: str
    #: The user named this very file, so it is an error if it cannot be read.
    is_named: bool = False


def walk(directory: str) -> Iterator[Input]:
    """The kernels under a directory, in order of name. Assembly counts only where its IR is missing."""
    pending = [directory]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as entries:
                kinds = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            yield Input(folder, folder)  # Reading it will give the cause.
            continue
        names = sorted(kinds)
        for name in names:
            if kinds[name] or name.endswith(_OTHER_SUFFIXES):
                continue
            stem, suffix = os.path.splitext(name)
            if suffix == ASSEMBLY_SUFFIX and f"{stem}.llir" in kinds:
                continue
            path = os.path.join(folder, name)
            if suffix.lower() in (*_IR_SUFFIXES, ASSEMBLY_SUFFIX):
                # Opening a pipe would wait for ever. A dangling link is worth a report.
                if os.path.isfile(path) or not os.path.exists(path):
                    yield Input(path, path)
            elif os.path.isfile(path) and starts_as_kernel(path):
                yield Input(path, path)
        pending += [os.path.join(folder, name) for name in reversed(names) if kinds[name]]
