"""The executor's folders include each other in one direction only."""

import graphlib
import re

import support

EXECUTOR = support.ROOT / "csrc" / "executor"


def includes():
    for path in [*EXECUTOR.glob("*/*.h"), *EXECUTOR.glob("*/*.cpp")]:
        for folder in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE):
            if folder != path.parent.name:
                yield path.parent.name, folder


def test_no_folders_include_each_other():
    sorter = graphlib.TopologicalSorter()
    for folder, included in includes():
        sorter.add(folder, included)
    order = list(sorter.static_order())  # Raises CycleError.
    assert order.index("program") < order.index("machine") < order.index("isa") < order.index("reader")
