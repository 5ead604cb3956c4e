"""Puts back the waits for cache instructions that LLVM drops.

LLVM's memory model has a wait after each of these. Older versions forget that the instruction counts as an
outstanding access, and drop the wait when the wave has no other (llvm-project pull request 178316). Each wait
that a repair adds makes that likelier, and a drain makes it certain.

An ordered atomic is one instruction in LLVM IR, with no place for the wait, so this is an edit of assembly.
"""

import re


class _Wait:
    def __init__(self, after: str, wait: str, same: str) -> None:
        """`after` matches the cache instruction, and `same` any instruction that does what `wait` does."""
        # Lines that neither access memory, nor branch, nor are branched to.
        idle = r"(?:[ \t]*(?:(?:;|\.loc\b|\.Ltmp|v_|s_(?:wait|delay|nop|mov)).*)?\n)*?"
        self._unawaited = re.compile(rf"^[ \t]+{after}.*\n(?!{idle}[ \t]*{same})", re.MULTILINE)
        self._wait = wait

    def add_to(self, assembly: str) -> str:
        return self._unawaited.sub(rf"\g<0>\t{self._wait}\n", assembly)


_GFX9_WRITE_BACK = _Wait(r"buffer_wbl2\b", "s_waitcnt vmcnt(0)", r"s_waitcnt\b.*vmcnt\(0\)")
_GFX12_WRITE_BACK = _Wait(r"global_wb(?:inv)?\b", "s_wait_storecnt 0x0", r"s_wait_storecnt\w* 0x0\b")
_GFX12_INVALIDATE = _Wait(
    r"global_inv\b.*SCOPE_(?:DEV|SYS)", "s_wait_loadcnt 0x0", r"s_wait_loadcnt\w* 0x0\b"
)


def await_each(assembly: str) -> str:
    """Without the wait, a release's flag can overtake its data."""
    if "buffer_wbl2" in assembly:
        return _GFX9_WRITE_BACK.add_to(assembly)
    return _GFX12_WRITE_BACK.add_to(assembly) if "global_wb" in assembly else assembly


def await_invalidates(assembly: str) -> str:
    """On gfx12 an invalidate is in order only with its own wave's loads. Other waves load after a barrier."""
    matters = "global_inv" in assembly and "s_barrier" in assembly
    return _GFX12_INVALIDATE.add_to(assembly) if matters else assembly
