"""Compares two timings on a machine whose speed drifts."""

import statistics


def compare(measure, baseline, other, repeats):
    """For each figure that `measure` returns: its median on `baseline`, and what `other` adds to it.

    The two run back to back, in alternating order, and the median of their differences counts. A first pair
    warms up whatever they load.
    """
    pairs = []
    for repeat in range(repeats + 1):
        step = 1 if repeat % 2 else -1
        old, new = [measure(side) for side in (baseline, other)[::step]][::step]
        pairs.append(list(zip(old, new, strict=True)))
    return [
        (statistics.median(old for old, _ in figure), statistics.median(new - old for old, new in figure))
        for figure in zip(*pairs[1:], strict=True)
    ]
