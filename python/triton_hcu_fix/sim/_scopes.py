"""Names an atomic whose scope is too narrow. Only the kernel's IR still shows a scope."""

import re
from collections.abc import Iterable

from ._explain import name_place
from ._launches import Place
from ._source import SourceMap


def describe_narrow_scope(ir: str, pcs: Iterable[int] | None, source: SourceMap) -> list[str]:
    """Of the atomics at `pcs` or in their waits, or of any atomic if that is None."""
    from .._audit import Source

    narrow = [
        places[0]
        for atomic in Source(ir).atomics
        if re.search(r", cta, %", atomic.line)
        and (places := source.of_user(Place(file, line) for file, line, _ in atomic.trace))
    ]
    if pcs is not None:
        near = {place for pc in pcs for place in (*source.find(pc, False), source.wait_of(pc))}
        narrow = [place for place in narrow if place in near or source.wait_at(place) in near - {None}]
    return [
        f'the atomic at {name_place(place)} has scope="cta": its scope is too narrow to reach another '
        'workgroup, which takes "gpu"'
        for place in narrow[:1]
    ]
