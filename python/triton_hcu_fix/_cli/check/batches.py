"""Audits many kernels, on several threads where there are cores for them."""

import os
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from ..._audit import Input, Outcome, audit_file

#: Python's share of an audit holds the GIL, so more threads gain nothing.
_MAX_THREADS = 3
_BATCH = 16


def outcomes(inputs: Iterator[Input], nvidia_as_ppu: bool) -> Iterator[Outcome]:
    """In order, with only a few batches in flight. LLVM's parser runs without the GIL."""

    def audit(batch: list[Input]) -> list[Outcome]:
        return [audit_file(source, nvidia_as_ppu) for source in batch]

    batches = iter(lambda: list(islice(inputs, _BATCH)), [])
    yield from audit(next(batches, []))
    threads = min(_MAX_THREADS, len(os.sched_getaffinity(0)) - 1)
    if threads < 2:
        yield from chain.from_iterable(map(audit, batches))
        return

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        running = deque(pool.submit(audit, batch) for batch in islice(batches, threads))
        while running:
            running.extend(pool.submit(audit, batch) for batch in islice(batches, 1))
            yield from running.popleft().result()
