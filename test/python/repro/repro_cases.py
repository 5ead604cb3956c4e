"""Writes small case files, each a good one with something changed."""

import json
import textwrap

from triton_hcu_fix._commands import main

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
