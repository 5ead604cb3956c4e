"""Makes each wave finish its LDS accesses before a barrier that the host has left bare.

Hygon's 3.0 puts a plain `s_barrier` between the store and the load of a `tl.dot`'s operands, with no fence
and no wait. It does so inside its lowering, so this too is an edit of single lines of LLVM IR.
"""

import re

#: `s_waitcnt lgkmcnt(0)`, which HCU's 3.6 has there.
_AWAITS_LDS = r"@llvm\.amdgcn\.s\.waitcnt\(i32 49279\)"
_BARE = re.compile(
    rf"^(?! *fence |.*{_AWAITS_LDS})(.*\n)(?=  (?:tail )?call void @llvm\.amdgcn\.s\.barrier\(\))",
    re.MULTILINE,
)
_WAIT = '  call void asm sideeffect "s_waitcnt lgkmcnt(0)", "~{memory}"()\n'


def await_lds(llir: str) -> str:
    return _BARE.sub(lambda match: match[1] + _WAIT, llir)
