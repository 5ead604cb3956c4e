"""Finds the files that a scan is to read."""

import os
from collections.abc import Callable, Iterator, Sequence

from .._support import folders
from .._support.errors import InputError
from . import notebooks

#: Such as `.venv`, `.git` and `.ipynb_checkpoints`.
_HIDDEN = ".*"


def find(paths: Sequence[str], exclude: Sequence[str], unreadable: Callable[[str, str], None]) -> list[str]:
    """Each file once. `unreadable` is told of a folder that cannot be listed, and why."""

    def below(path: str) -> Iterator[str]:
        if not os.path.isdir(path):
            yield from [] if folders.is_excluded(path, exclude) else [path]
            return
        for folder in folders.walk(path, [*exclude, _HIDDEN]):
            if folder.failure:
                unreadable(folder.path, folder.failure)
            names = (name for name in folder.files if name.lower().endswith((".py", notebooks.SUFFIX)))
            yield from (os.path.join(folder.path, name) for name in names)

    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"cannot scan {path}: no such file or directory")
    return list({os.path.realpath(file): file for path in paths for file in below(path)}.values())
