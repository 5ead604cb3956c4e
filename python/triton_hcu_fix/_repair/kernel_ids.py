"""Lets a called function find its kernel's LDS, under a vendor's older code generator.

A function that names LDS looks its address up by the kernel's id. The host's LLVM marks that id as unused,
and counts on its own code generator to take the mark back. LLVM 18's does not, so the function reads a table
out of bounds. A repair can be what first makes a function use LDS.
"""

import re

_FUNCTION = re.compile(r"^define (?!.*amdgpu_kernel).*\n(?:(?!\}).*\n)*", re.MULTILINE)


def keep(llir: str) -> str:
    if not any("@global_smem" in function for function in _FUNCTION.findall(llir)):
        return llir
    return llir.replace(' "amdgpu-no-lds-kernel-id"', "")
