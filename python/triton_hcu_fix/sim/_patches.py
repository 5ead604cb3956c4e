"""Replacing attributes for a while."""

import contextlib
from collections.abc import Iterator

_ABSENT = object()


@contextlib.contextmanager
def patched(owner: object, **values: object) -> Iterator[None]:
    """Sets attributes, and puts back exactly what `owner` itself held: nothing, if it inherited them."""
    saved = {name: vars(owner).get(name, _ABSENT) for name in values}
    for name, value in values.items():
        setattr(owner, name, value)
    try:
        yield
    finally:
        for name, value in saved.items():
            if value is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, value)
