"""Makes each wave finish its LDS accesses before a barrier that the host has left bare.

Hygon's 3.0 puts a plain `s_barrier` between the store and the load of a `tl.dot`'s operands, with no fence
and no wait. It does so inside its lowering, so this too is an edit of single lines of LLVM IR.
"""

import re

_BARE = re.compile(
    r"^(?! *fence )(.*\n)(?=  (?:tail )?call void @llvm\.amdgcn\.s\.barrier\(\))", re.MULTILINE
)
_WAIT = '  call void asm sideeffect "s_waitcnt lgkmcnt(0)", "~{memory}"()\n'


def await_lds(llir: str) -> str:
    return _BARE.sub(lambda match: match[1] + _WAIT, llir)
