"""Writes small case files, each a good one with something changed."""

import json
import textwrap

from triton_hcu_fix._cli import main

GOOD = """\
import os
import numpy as np
import triton
import triton.language as tl

@triton.jit
def kernel(out, offset):
    tl.store(out + offset + tl.program_id(0), 7)

KERNEL, GRID, NUM_WARPS = kernel, (2,), 1

def args():
    return {"out": np.zeros(4, np.int32), "offset": 2}

def check(a):
    assert a["out"].tolist() == [0, 0, 7, 7]
"""


def write(folder, name, change=""):
    path = folder / f"{name}.py"
    path.write_text(GOOD + textwrap.dedent(change))
    return str(path)


def repro(capfd, *arguments):
    """The exit status, stdout and stderr. The command's own process is light, so this one serves."""
    status = main(["repro", *map(str, arguments)])
    return status, *capfd.readouterr()


def outcomes(text):
    return {row["name"]: (row["stock"], row["fixed"]) for row in json.loads(text)}


#: Adds two rows through a table of pointers. The second is a view, and a null pointer ends the table.
POINTER_TABLE = """
    @triton.jit
    def KERNEL(rows, total):
        address = tl.load(rows + tl.program_id(0))
        if address != 0:
            row = address.to(tl.pointer_type(tl.int32)) + tl.arange(0, 4)
            tl.atomic_add(total, tl.sum(tl.load(row)))
            tl.store(row, -1)
    GRID = (3,)
    def args():
        rows = [np.full(4, 1, np.int32), np.arange(8, dtype=np.int32)[4:], None]
        return {"rows": rows, "total": np.zeros(1, np.int32)}
    def check(a):
        assert a["total"][0] == 4 + 22
        assert (a["rows"][0] == -1).all() and (a["rows"][1] == -1).all()
"""
