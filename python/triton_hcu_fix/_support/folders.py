"""Walks the folders that a user names, for every command that takes one."""

import os
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from .errors import InputError

EXCLUDE_HELP = (
    "leave out the files and folders whose path ends as GLOB does, as with build, '*.ipynb' or "
    "'tests/data/*'; may be repeated"
)


class Folder(NamedTuple):
    path: str
    #: The names of its files, in order. Dangling links are among them, so that reading one gives the cause.
    #: Pipes and devices are not, since opening one may wait for ever.
    files: list[str]
    #: Why it could not be listed.
    failure: str | None = None


def glob(text: str) -> str:
    """Checks the argument of `--exclude`."""
    if not PurePath(text).parts:
        raise InputError(f"--exclude needs a pattern, such as build or '*.ipynb', and not {text!r}")
    return text


def is_excluded(path: str, globs: Sequence[str]) -> bool:
    return any(PurePath(form).match(each) for each in globs for form in (path, os.path.abspath(path)))


def walk(root: str, exclude: Sequence[str] = ()) -> Iterator[Folder]:
    """`root` and each folder under it, once, in order of name. What only a link reaches comes last."""
    pending, links = [root], list[str]()
    seen = set()
    while pending or links:
        path = pending.pop() if pending else links.pop(0)
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Folder(path, [], error.strerror)
            continue
        files, inner = [], []
        for entry in entries:
            if is_excluded(entry.path, exclude):
                continue
            if entry.is_symlink():
                if os.path.isdir(entry.path):
                    links.append(entry.path)
                elif os.path.isfile(entry.path) or not os.path.exists(entry.path):
                    files.append(entry.name)
            elif entry.is_dir():
                inner.append(entry.path)
            elif entry.is_file():
                files.append(entry.name)
        pending += reversed(inner)
        yield Folder(path, files)
