"""Makes a release wait for its write-back of the L2.

LLVM puts `s_waitcnt vmcnt(0)` after `buffer_wbl2`, but older versions drop it when the wave has no other
access outstanding (llvm-project pull request 178316). The flag can then overtake the data. Each wait that a
repair adds makes that likelier, and a drain makes it certain.

An ordered atomic is one instruction in LLVM IR, with no place for the wait, so this is an edit of assembly.
"""

import re

_UNAWAITED = re.compile(r"^\s*buffer_wbl2\b.*\n(?!\s*s_waitcnt\b.*vmcnt\(0\))", re.MULTILINE)


def await_each(assembly: str) -> str:
    if "buffer_wbl2" not in assembly:
        return assembly
    return _UNAWAITED.sub(r"\g<0>\ts_waitcnt vmcnt(0)\n", assembly)
